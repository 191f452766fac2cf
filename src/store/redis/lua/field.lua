-- Chunks, documents and notes are fields of hashes. The partition's `expiring` set lists those that expire, as
-- the hash's key, a zero byte and the field, scored by the time.

local function put_field(hash_key, expiring_key, field, value, expires)
  call('HSET', hash_key, field, value)
  if expires == '' then
    call('ZREM', expiring_key, hash_key .. '\0' .. field)
  else
    call('ZADD', expiring_key, expires, hash_key .. '\0' .. field)
  end
end

local function erase_field(hash_key, expiring_key, field)
  call('ZREM', expiring_key, hash_key .. '\0' .. field)
  return call('HDEL', hash_key, field)
end

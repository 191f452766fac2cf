-- Store::sweep. The keys after the first are hashes, each with a field that was seen to have expired.
local expiring_key = KEYS[1]
local now = tonumber((take(1)))
local fields = take_list()

for index, field in ipairs(fields) do
  local hash_key = KEYS[index + 1]
  local expires = call('ZSCORE', expiring_key, hash_key .. '\0' .. field)
  if expires and tonumber(expires) <= now then erase_field(hash_key, expiring_key, field) end
end

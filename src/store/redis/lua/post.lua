-- Store::post. Returns the board as it was before, since afterwards it may be gone.
local board_key, expiring_key = unpack(KEYS)
local field, value, expires = take(3)

local board = redis.call('HGETALL', board_key)
if value == '' then
  erase_field(board_key, expiring_key, field)
else
  put_field(board_key, expiring_key, field, value, expires)
end
return board

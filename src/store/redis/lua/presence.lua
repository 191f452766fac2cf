-- Counters::presence. Returns the presence set as it was before, since afterwards it may be gone.
local presence_set_key, expiring_key = unpack(KEYS)
local field, value, expires = take(3)

local presence_set = call('HGETALL', presence_set_key)
if value == '' then
  erase_field(presence_set_key, expiring_key, field)
else
  put_field(presence_set_key, expiring_key, field, value, expires)
end
return presence_set

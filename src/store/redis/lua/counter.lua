-- A counter is a field of a hash. One that reaches zero is removed.
local function add_to_counter(key, name, change)
  if call('HINCRBY', key, name, change) == 0 then call('HDEL', key, name) end
end

-- Counters::adjust. Returns the number as it was found.
local number_key = KEYS[1]
local adjustment, life_ms = take(2)

local found = tonumber(call('GET', number_key)) or 0
local adjusted = struct.unpack('<d', adjust(struct.pack('<d', found), adjustment) or struct.pack('<d', found))
if adjusted ~= found then call('SET', number_key, format('%d', adjusted), 'PX', life_ms) end
return found

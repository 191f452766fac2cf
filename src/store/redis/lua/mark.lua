-- Replaces a partition's format marker, if it is the expected one. An empty one stands for none. Returns the one
-- that it then has.
local format_key = KEYS[1]
local expected, marker = take(2)

if (call('GET', format_key) or '') == expected then call('SET', format_key, marker) end
return call('GET', format_key)

-- Gives a partition its format marker unless it has one. Returns the one that it then has.
local format_key = KEYS[1]
local marker = take(1)

redis.call('SET', format_key, marker, 'NX')
return redis.call('GET', format_key)

-- A write that is replicated and leaves nothing for long. Returns what was written, read back.
local check_key = KEYS[1]
local token = take(1)

call('SET', check_key, token, 'PX', '60000')
return call('GET', check_key)

-- Stores a master's ReplicaRecord. It is a script so that it passes when Redis is out of memory.
local record_key = KEYS[1]
local record = take(1)

return call('SET', record_key, record)

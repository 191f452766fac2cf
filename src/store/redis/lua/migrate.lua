-- Takes one job from format 1 to format 2, unless that has been done. If it is queued, its place ends the arguments.
local job_key, indexes_key, queue_key, groups_key, counters_key = unpack(KEYS)
local reports = take(1)
local fields, old_fields = take_list(), take_list()
local unindexed, indexed, counters = take_list(), take_list(), take_list()

if call('HGET', job_key, 'reports') ~= reports then return end
call_with('HSET', job_key, fields)
call_with('HDEL', job_key, old_fields)
call_with('ZREM', indexes_key, unindexed)
for _, member in ipairs(indexed) do call('ZADD', indexes_key, 0, member) end
if taken < #ARGV then enqueue(queue_key, groups_key, counters_key, 0) end
for index = 1, #counters, 2 do add_to_counter(counters_key, counters[index], counters[index + 1]) end

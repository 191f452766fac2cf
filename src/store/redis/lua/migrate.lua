-- Takes one job from format 1 to format 2, unless that has been done.
local job_key, indexes_key, queue_key, groups_key, counters_key = unpack(KEYS)
local reports, lane, job = take(3)
local groups, fields, old_fields = take_list(), take_list(), take_list()
local unindexed, indexed, counters = take_list(), take_list(), take_list()

if call('HGET', job_key, 'reports') ~= reports then return end
call_with('HSET', job_key, fields)
call_with('HDEL', job_key, old_fields)
call_with('ZREM', indexes_key, unindexed)
for _, member in ipairs(indexed) do call('ZADD', indexes_key, 0, member) end
if lane ~= '' then enqueue(queue_key, groups_key, counters_key, 0, lane, job, groups) end
for key, turn in pairs(last_turns) do call('HSET', key, '#turn', format('%d', turn)) end
for index = 1, #counters, 2 do
  if call('HINCRBY', counters_key, counters[index], counters[index + 1]) == 0 then
    call('HDEL', counters_key, counters[index])
  end
end

-- Records::purge. Returns 1 when nothing is left of the job.
local job_key, user_key, log_key, blobs_key, attachments_key, indexes_key = unpack(KEYS)
local indexed = take_list()
local entries_at_once = 64

local state, count, head = unpack(call('HMGET', job_key, 'state', 'entries', 'head'))
if not state then return 1 end
if state ~= 'missing' then return redis.error_reply('ERR the job was not committed as erasing') end
count = tonumber(count) or 0

local last_event = head and string.match(head, '%d+$')
if last_event and tonumber(last_event) > tonumber(call('HGET', user_key, 'floor') or 0) then
  call('HSET', user_key, 'floor', last_event)
end

local left = math.max(0, count - entries_at_once)
for number = count, left + 1, -1 do
  local last = call('HGET', job_key, number)
  call('ZREMRANGEBYSCORE', log_key, last, last)
end
if left > 0 then
  call('HSET', job_key, 'entries', left)
  return 0
end

call_with('ZREM', indexes_key, indexed)
call('UNLINK', job_key, blobs_key, attachments_key)
return 1

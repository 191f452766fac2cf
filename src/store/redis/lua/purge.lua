-- Records::purge. Returns 1 when nothing is left of the job.
local job_key, user_key, log_key, blobs_key, attachments_key, indexes_key = unpack(KEYS)
local indexed = take_list()
local entries_at_once = 64

local stored = call('HGET', job_key, 'header')
if not stored then return 1 end
local header = decode_header(stored)
if header[stage_at] ~= erasing then return redis.error_reply('ERR the job was not committed as erasing') end

local last_event = header[head_at + 1]
if last_event > tonumber(call('HGET', user_key, 'floor') or 0) then
  call('HSET', user_key, 'floor', format('%d', last_event))
end

local count = count_entries(header)
local left = math.max(0, count - entries_at_once)
for number = count, left + 1, -1 do
  local last = end_of_entry(job_key, header, number)
  call('ZREMRANGEBYSCORE', log_key, last, last)
end
if left > 0 then
  header[filed_at] = left -- Those that the header held were among the erased.
  call('HSET', job_key, 'header', encode_header(job_key, { unpack(header, 1, filed_at) }))
  return 0
end

call_with('ZREM', indexes_key, indexed)
call('UNLINK', job_key, blobs_key, attachments_key)
return 1

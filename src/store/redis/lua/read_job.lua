-- Logs::read of a job. Returns the log's bounds, the entries, `more`, the job's id and progress, and its state.
local user_key, log_key, job_key = unpack(KEYS)
local after, max_bytes, job_id, user = take(4)
after, max_bytes = tonumber(after), tonumber(max_bytes)

local bounds = call('HMGET', user_key, 'head', 'floor', 'epochs')
local its_user, state, count, version, progress =
  unpack(call('HMGET', job_key, 'user', 'state', 'entries', 'version', 'progress'))
if its_user ~= user or state == 'missing' then return { bounds, {}, 0, {}, 'missing' } end
count = tonumber(count) or 0

local function last_event_of(number) return call('HGET', job_key, format('%d', number)) end

-- The number of the job's first entry that ends past the cursor.
local function first_unread()
  local low, high = 1, count + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if tonumber(last_event_of(middle)) > after then high = middle else low = middle + 1 end
  end
  return low
end

if after then
  for number = first_unread(), count do
    local last = last_event_of(number)
    if not add_to_page(call('ZRANGE', log_key, last, last, 'BYSCORE')[1], max_bytes) then break end
  end
end
local shown = state == 'unfinished' and (progress or '') ~= '' and { job_id, version .. ' ' .. progress } or {}
return { bounds, page.entries, page.more, shown, state }

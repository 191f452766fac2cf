-- Logs::read of a job. Returns the log's bounds, the entries, `more`, the job's id and progress, and its stage. A job
-- that is not there counts as being erased.
local user_key, log_key, job_key = unpack(KEYS)
local after, max_bytes, job_id, holder = take(4)
after, max_bytes = tonumber(after), tonumber(max_bytes)

local bounds = call('HMGET', user_key, 'head', 'floor', 'epochs')
local stored = header_held_by(job_key, holder)
local header = stored and decode_header(stored)
if not header or header[stage_at] == erasing then return { bounds, {}, 0, {}, erasing } end
local count = count_entries(header)

-- The number of the job's first entry that ends past the cursor.
local function first_unread()
  local low, high = 1, count + 1
  while low < high do
    local middle = math.floor((low + high) / 2)
    if tonumber(end_of_entry(job_key, header, middle)) > after then high = middle else low = middle + 1 end
  end
  return low
end

if after then
  for number = first_unread(), count do
    local last = end_of_entry(job_key, header, number)
    if not add_to_page(call('ZRANGE', log_key, last, last, 'BYSCORE')[1], max_bytes) then break end
  end
end
local progress = header[stage_at] == unfinished and progress_of(job_key, header) or ''
local shown = progress ~= '' and { job_id, format('%d ', header[version_at]) .. progress } or {}
return { bounds, page.entries, page.more, shown, header[stage_at] }

-- Records::commit, for a batch. Each commit begins with its outline, which counts its parts. Its conditions follow,
-- and then its changes, as commit_call.cpp writes them. One with an empty outline is for append.lua.
--
-- Returns two items for each commit. The first has its jobs' headers as they were found. The second has them as they
-- were written, or is the number of the condition that failed.

local blank_header = string.rep('\0', filed_at * 8)
local work_channels = {} -- They are told at the end of the batch.
local found, headers, written = {}, {}, {} -- Of the jobs of the commit in hand.

local function job_is_as_required(number, key)
  local holder, adjustments = take(2)
  local stored
  if holder == '' then
    stored = call('EXISTS', key) == 0 and blank_header
  else
    stored = header_held_by(key, holder)
  end
  found[number] = stored
  if not stored then return false end
  headers[number] = decode_header(stored)
  return adjust(headers[number], adjustments)
end

local function index_is_as_required(indexes_key)
  local from, to, empty = take(3)
  return (#call('ZRANGE', indexes_key, from, to, 'BYLEX', 'LIMIT', '0', '1') == 0) == (empty == '1')
end

-- The user's hash of progress has that of each unfinished job. Returns the progress that readers must hear of.
local function show_progress(progress_key, id, header, progress)
  local is_new = progress and progress ~= ''
  if is_new then header[version_at] = header[version_at] + 1 end
  if is_new and header[stage_at] == unfinished then
    call('HSET', progress_key, id, format('%d ', header[version_at]) .. progress)
    return frame_progress(header[version_at], progress)
  end
  if header[version_at] > 0 then call('HDEL', progress_key, id) end
end

local function call_with_next(command, key, count)
  taken = taken + count
  call_with(command, key, ARGV, taken - count + 1, taken)
end

local function write_job(key, header)
  local id, outline = take(2)
  local stage, field_words, sets_progress, entries, has_final, bookmark, attachment_words, kept_chunks =
    unpack_struct('<iiiiiiii', outline)
  local first_field, last_field = taken + 1, taken + field_words
  taken = last_field

  if stage >= 0 then header[stage_at] = stage end
  local progress, news = sets_progress == 1 and ARGV[last_field], nil
  if progress or stage > unfinished then news = show_progress(take_keys(1), id, header, progress) end
  if progress or entries > 0 then
    local user_key, log_key = take_keys(2)
    local channel = take(1)
    local last_progress = has_final == 1 and frame_progress(header[version_at], progress or progress_of(key, header))
    if entries > 0 then
      local epoch, old_head, head = append_to_log(user_key, log_key, channel, id, entries, header, last_progress, news)
      move_head(header, epoch, old_head, head)
      if bookmark >= 0 then call('HSET', key, 'bookmark', format('%s %d', epoch, head - bookmark)) end
    elseif news then
      tell_progress(user_key, channel, id, news)
    end
  end
  local stored = encode_header(key, header)
  call('HSET', key, 'header', stored, unpack(ARGV, first_field, last_field))
  if attachment_words > 0 then call_with_next('HSET', take_keys(1), attachment_words) end
  if kept_chunks > 0 then call_with_next('ZREM', take_keys(1), kept_chunks) end
  return stored
end

local function count(key, changes)
  for at = taken + 1, taken + 2 * changes, 2 do add_to_counter(key, ARGV[at], ARGV[at + 1]) end
  taken = taken + 2 * changes
end

local function change_queue(counters_key, enqueued, dequeued, served, freed)
  local queue_key, groups_key = take_keys(2)
  local channel, now = take(2)
  for _ = 1, enqueued do enqueue(queue_key, groups_key, counters_key, now) end
  if enqueued > 0 then work_channels[channel] = true end
  for _ = 1, dequeued do dequeue(queue_key, groups_key) end
  for _ = 1, served do send_back(queue_key, groups_key, counters_key, now, (take(1))) end
  for _ = 1, freed do
    local name = take(1)
    if not work_channels[channel] and call('HGET', groups_key, name) then work_channels[channel] = true end
  end
end

-- Each is cut to the part that all headers have, but a lone one is spared that copy.
local function join(stored_headers, jobs)
  if jobs == 1 then return stored_headers[1] end
  local parts = {}
  for number = 1, jobs do parts[number] = sub(stored_headers[number], 1, #blank_header) end
  return table.concat(parts)
end

local function commit(jobs, index_conditions, ceilings, counts, totals, unindexed_words, indexed_words, enqueued,
                      dequeued, served, freed)
  local counters_key = take_keys(1)
  local totals_key = totals > 0 and take_keys(1)
  local indexes_key = index_conditions + unindexed_words + indexed_words > 0 and take_keys(1)
  local before_jobs = keys_taken
  keys_taken = keys_taken + jobs

  for number = 1, jobs do
    if not job_is_as_required(number, KEYS[before_jobs + number]) then
      return join(found, found[number] and number or number - 1), number
    end
  end
  for number = 1, index_conditions do
    if not index_is_as_required(indexes_key) then return join(found, jobs), jobs + number end
  end
  for number = 1, ceilings do
    local in_totals, name, most = take(3)
    if (call('HGET', in_totals == '1' and totals_key or counters_key, name) or 0) - most > 0 then
      return join(found, jobs), jobs + index_conditions + number
    end
  end

  for number = 1, jobs do written[number] = write_job(KEYS[before_jobs + number], headers[number]) end
  if unindexed_words > 0 then call_with_next('ZREM', indexes_key, unindexed_words) end
  if indexed_words > 0 then call_with_next('ZADD', indexes_key, indexed_words) end
  count(counters_key, counts)
  if totals > 0 then count(totals_key, totals) end
  if enqueued + dequeued + served + freed > 0 then change_queue(counters_key, enqueued, dequeued, served, freed) end
  return join(found, jobs), join(written, jobs)
end

local function commit_by(outline)
  local arguments, keys, parts_at = unpack_struct('<ii', outline)
  local arguments_end, keys_end = taken + arguments, keys_taken + keys
  local as_found, outcome = commit(unpack_struct('<iiiiiiiiiii', outline, parts_at))
  taken, keys_taken = arguments_end, keys_end
  return as_found, outcome
end

local outcomes, size, last_argument = {}, 0, #ARGV
while taken < last_argument do
  local outline = take(1)
  if outline == '' then
    outcomes[size + 1], outcomes[size + 2] = append()
  else
    outcomes[size + 1], outcomes[size + 2] = commit_by(outline)
  end
  size = size + 2
end

for channel in pairs(work_channels) do publish(channel, '') end
return outcomes

-- Records::commit, for a batch. Each commit begins with its outline, which counts its parts. Its conditions follow,
-- and then its changes, as commit_call.cpp writes them.
--
-- Returns for each commit the number of the condition that failed, or 0; then each job's numbers as they were found,
-- and its cursor and head.

local numbers_layout, blank_numbers = '<dddddddddddd', string.rep('\0', 12 * 8)
local no_job = {}
local deltas, work_channels = {}, {} -- These wait for the end of the batch.

-- Nothing if the job is not as the commit requires.
local function find_job(outcome)
  local key = take_keys(1)
  local id, user, is_new, lease, adjustments = take(5)
  local stored = no_job
  if is_new == '1' then
    if call('EXISTS', key) == 1 then return end
  else
    stored = call('HMGET', key, 'user', 'lease', 'numbers', 'state', 'entries', 'progress', 'version', 'cursor', 'head')
    if stored[1] ~= user or (lease ~= '' and stored[2] ~= lease) then return end
  end

  local at, packed = #outcome + 1, stored[3] or blank_numbers
  outcome[at], outcome[at + 1], outcome[at + 2] = packed, stored[8] or '', stored[9] or ''
  local numbers = { unpack_struct(numbers_layout, packed) }
  return adjust(numbers, adjustments) and {
    key = key, id = id, at = at, numbers = numbers, stage = stored[4], entries = tonumber(stored[5]) or 0,
    progress = stored[6] or '', version = stored[7] or '0',
  }
end

local function index_is_as_required(indexes_key)
  local prefix, empty = take(2)
  local first = call('ZRANGE', indexes_key, '(' .. prefix, '(' .. prefix .. '\255', 'BYLEX', 'LIMIT', '0', '1')
  return (#first == 0) == (empty == '1')
end

local function counter_is_at_most(key, name, most)
  return (call('HGET', key, name) or 0) + (deltas[key] and deltas[key][name] or 0) <= tonumber(most)
end

-- The fields of the job in hand, which one command stores. A list that is used again need not grow again.
local fields, fields_end = {}, 0

local function set_field(name, value)
  fields[fields_end + 1], fields[fields_end + 2] = name, value
  fields_end = fields_end + 2
end

-- The user's hash of progress has that of each unfinished job. Returns the progress that readers must hear of.
local function set_progress(progress_key, job, progress, stage)
  local was_shown = job.stage == 'unfinished' and job.progress ~= ''
  if progress then
    job.progress = progress
    if progress ~= '' then job.version = format('%d', job.version + 1) end
    set_field('progress', progress)
    set_field('version', job.version)
  end
  local is_shown = stage == 'unfinished' and job.progress ~= ''
  if was_shown and not is_shown then call('HDEL', progress_key, job.id) end
  if not (is_shown and progress) then return '' end
  call('HSET', progress_key, job.id, job.version .. ' ' .. progress)
  return progress
end

local function call_with_next(command, key, count)
  if count == 0 then return end
  taken = taken + count
  call_with(command, key, ARGV, taken - count + 1, taken)
end

local function write_job(job, outcome)
  local user_key, log_key, progress_key = take_keys(3)
  local outline, stage, progress, channel, bookmark = take(5)
  local sets_progress, field_words, entries, attachment_words, kept_chunks = unpack_struct('<IIIII', outline)
  for index = 1, field_words do fields[index] = ARGV[taken + index] end
  taken, fields_end = taken + field_words, field_words

  set_field('numbers', pack_struct(numbers_layout, unpack(job.numbers, 1, 12)))
  local news = set_progress(progress_key, job, sets_progress == 1 and progress, stage ~= '' and stage or job.stage)
  if entries > 0 or news ~= '' then
    local epoch, head, newest, cursor = append_to_log(user_key, log_key, channel, job, set_field, entries, news)
    if cursor then outcome[job.at + 1] = cursor end
    if entries > 0 then outcome[job.at + 2] = newest end
    if bookmark ~= '' then set_field('bookmark', format('%s %d', epoch, head - bookmark)) end
  end
  call_with('HSET', job.key, fields, 1, fields_end)
  if attachment_words > 0 then call_with_next('HSET', take_keys(1), attachment_words) end
  if kept_chunks > 0 then call_with_next('ZREM', take_keys(1), kept_chunks) end
end

local function count(key, changes)
  if changes == 0 then return end
  local by_name = deltas[key] or {}
  deltas[key] = by_name
  for at = taken + 1, taken + 2 * changes, 2 do by_name[ARGV[at]] = (by_name[ARGV[at]] or 0) + ARGV[at + 1] end
  taken = taken + 2 * changes
end

local function change_queue(counters_key, enqueued, dequeued, served, freed)
  local queue_key, groups_key = take_keys(2)
  local channel, now = take(2)
  for _ = 1, enqueued do
    local lane, job = take(2)
    enqueue(queue_key, groups_key, counters_key, now, lane, job, take_list())
    work_channels[channel] = true
  end
  for _ = 1, dequeued do
    local lane, job = take(2)
    dequeue(queue_key, groups_key, lane, job, take_list())
  end
  for _ = 1, served do send_back(queue_key, groups_key, counters_key, now, (take(1))) end
  for _ = 1, freed do
    local name = take(1)
    if not work_channels[channel] and call('HGET', groups_key, name) then work_channels[channel] = true end
  end
end

local jobs = {} -- Of the commit in hand.

-- Returns the number of the condition that failed, or 0.
local function commit(outcome, job_count, index_conditions, ceilings, counts, totals, unindexed_words, indexed_words,
                      enqueued, dequeued, served, freed)
  local counters_key = take_keys(1)
  local totals_key = totals > 0 and take_keys(1)
  local indexes_key = index_conditions + unindexed_words + indexed_words > 0 and take_keys(1)
  for number = 1, job_count do
    jobs[number] = find_job(outcome)
    if not jobs[number] then return number end
  end
  for number = 1, index_conditions do
    if not index_is_as_required(indexes_key) then return job_count + number end
  end
  for number = 1, ceilings do
    local in_totals, name, most = take(3)
    if not counter_is_at_most(in_totals == '1' and totals_key or counters_key, name, most) then
      return job_count + index_conditions + number
    end
  end

  for number = 1, job_count do write_job(jobs[number], outcome) end
  call_with_next('ZREM', indexes_key, unindexed_words)
  call_with_next('ZADD', indexes_key, indexed_words)
  count(counters_key, counts)
  count(totals_key, totals)
  if enqueued + dequeued + served + freed > 0 then change_queue(counters_key, enqueued, dequeued, served, freed) end
  return 0
end

local outcomes = {}
while taken < #ARGV do
  local outline = take(1)
  local arguments, keys, parts_at = unpack_struct('<II', outline)
  local arguments_end, keys_end = taken + arguments, keys_taken + keys
  local outcome = { 0, nil, nil, nil } -- With room for one job.
  outcome[1] = commit(outcome, unpack_struct('<IIIIIIIIIII', outline, parts_at))
  taken, keys_taken = arguments_end, keys_end
  outcomes[#outcomes + 1] = outcome
end

for key, by_name in pairs(deltas) do
  for name, delta in pairs(by_name) do
    if delta ~= 0 and call('HINCRBY', key, name, format('%d', delta)) == 0 then
      call('HDEL', key, name)
    end
  end
end
for key, turn in pairs(last_turns) do call('HSET', key, '#turn', format('%d', turn)) end
for channel in pairs(work_channels) do publish(channel, '') end
return outcomes

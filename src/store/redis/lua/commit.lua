-- Records::commit, for a batch. A commit is a list of steps, as commit_steps.cpp writes them: first its conditions,
-- and then its changes. A step takes its own keys and arguments, and a condition that fails returns false.
--
-- Returns for each commit the number of the step that failed, or 0; then each job's numbers as they were found,
-- and its cursor and head.

local steps = {}
local jobs, outcome -- Of the commit in hand.
local deltas, work_channels = {}, {} -- These wait for the end of the batch.

function steps.find()
  local key = take_keys(1)
  local id, user, blank_numbers, lease, adjustments = take(5)
  local stored = call('HMGET', key, 'user', 'lease', 'numbers', 'state', 'entries', 'progress', 'version',
    'cursor', 'head')
  local its_user, its_lease, numbers, stage, entries, progress, version, cursor, head = unpack(stored)
  if blank_numbers ~= '' then
    if its_user then return false end
    numbers = blank_numbers
  elseif its_user ~= user or (lease ~= '' and its_lease ~= lease) then
    return false
  end

  local at = 3 * #jobs + 2
  outcome[at], outcome[at + 1], outcome[at + 2] = numbers, cursor or '', head or ''
  numbers = adjust(numbers, adjustments)
  jobs[#jobs + 1] = {
    key = key, id = id, at = at, numbers = numbers, stage = stage, entries = tonumber(entries) or 0,
    progress = progress or '', version = version or '0',
  }
  return numbers ~= nil
end

function steps.check_index()
  local key = take_keys(1)
  local prefix, empty = take(2)
  local first = call('ZRANGE', key, '(' .. prefix, '(' .. prefix .. '\255', 'BYLEX', 'LIMIT', '0', '1')
  return (#first == 0) == (empty == '1')
end

function steps.check_counter()
  local key = take_keys(1)
  local name, most = take(2)
  return (call('HGET', key, name) or 0) + (deltas[key] and deltas[key][name] or 0) <= tonumber(most)
end

-- The user's hash of progress has that of each unfinished job.
local function set_progress(progress_key, job, changes, progress, stage)
  local was_shown = job.stage == 'unfinished' and job.progress ~= ''
  if progress then
    job.progress = progress
    if progress ~= '' then job.version = format('%d', job.version + 1) end
    push(changes, 'progress', progress)
    push(changes, 'version', job.version)
  end
  local is_shown = stage == 'unfinished' and job.progress ~= ''
  if was_shown and not is_shown then call('HDEL', progress_key, job.id) end
  if not (is_shown and progress) then return '' end
  call('HSET', progress_key, job.id, job.version .. ' ' .. progress)
  return progress
end

function steps.write()
  local user_key, log_key, progress_key = take_keys(3)
  local number, stage, sets_progress, progress, channel, bookmark = take(6)
  local job = jobs[tonumber(number)]
  local changes = take_list()
  local entries = take_list()

  push(changes, 'numbers', job.numbers)
  if stage == '' then stage = job.stage end
  local news = set_progress(progress_key, job, changes, sets_progress == '1' and progress, stage)
  if #entries > 0 or news ~= '' then
    local epoch, head, cursor = append_to_log(user_key, log_key, channel, job, changes, entries, news)
    if cursor then outcome[job.at + 1] = cursor end
    if #entries > 0 then outcome[job.at + 2] = epoch .. ' ' .. head end
    if bookmark ~= '' then push(changes, 'bookmark', format('%s %d', epoch, head - bookmark)) end
  end
  call_with('HSET', job.key, changes)
end

-- One command on one key, such as adding to the indexes.
function steps.call()
  local command, count = take(2)
  local first = taken + 1
  taken = taken + count
  call_with(command, take_keys(1), ARGV, first, taken)
end

function steps.count()
  local key = take_keys(1)
  local name, delta = take(2)
  local by_name = deltas[key] or {}
  deltas[key], by_name[name] = by_name, (by_name[name] or 0) + delta
end

function steps.enqueue()
  local queue_key, groups_key, counters_key = take_keys(3)
  local channel, now, lane, job = take(4)
  enqueue(queue_key, groups_key, counters_key, now, lane, job, take_list())
  work_channels[channel] = true
end

function steps.dequeue()
  local queue_key, groups_key = take_keys(2)
  local lane, job = take(2)
  dequeue(queue_key, groups_key, lane, job, take_list())
end

function steps.serve()
  local queue_key, groups_key, counters_key = take_keys(3)
  send_back(queue_key, groups_key, counters_key, take(2))
end

function steps.free()
  local groups_key = take_keys(1)
  local channel, name = take(2)
  if not work_channels[channel] and call('HGET', groups_key, name) then work_channels[channel] = true end
end

local outcomes = {}
while taken < #ARGV do
  local step_count, arguments, keys = take(3)
  local arguments_end, keys_end = taken + arguments, keys_taken + keys
  jobs, outcome = { nil }, { 0, nil, nil, nil } -- With room for one job.
  for step = 1, tonumber(step_count) do
    taken = taken + 1
    if steps[ARGV[taken]]() == false then
      outcome[1] = step
      break
    end
  end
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

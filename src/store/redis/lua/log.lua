-- Writing to a user's log: a sorted set of entries, scored by their last event's number. The user's hash has its
-- head and epochs. codec.cpp reads what this packs.

local try_call = redis.pcall

-- A master's replication id changes whenever its history may have: at a promotion or a restart. Some services
-- do not show it.
local function ask_term()
  local info = try_call('INFO', 'replication')
  if type(info) == 'table' and find(info.err, 'nknown') then return 'hidden' end
  if type(info) == 'table' then error(info) end
  local _, colon = find(info, 'master_replid:', 1, true)
  if not colon then return 'hidden' end
  return sub(info, colon + 1, colon + 40)
end

local current_term -- Asked for once in a script.

-- The epoch is also kept under its term's name, so that one look tells whether it is current. Returns it and the one
-- before.
local function start_epoch(user_key)
  local max_epochs = 256 -- As in rules/cursor.hpp.
  local time = call('TIME')
  local digest = redis.sha1hex(current_term .. time[1] .. time[2] .. user_key)
  local epoch = format('%d', math.max(1, tonumber(sub(digest, 1, 12), 16)))

  local head, old_term, old_epoch, epochs = unpack(call('HMGET', user_key, 'head', 'term', 'epoch', 'epochs'))
  epochs = (epochs or '') .. epoch .. ' ' .. (head or '0') .. ' '
  local _, count = string.gsub(epochs, '%d+ %d+ ', '')
  if count > max_epochs then epochs = string.gsub(epochs, '%d+ %d+ ', '', 1) end
  if old_term then call('HDEL', user_key, old_term) end
  call('HSET', user_key, 'term', current_term, current_term, epoch, 'epoch', epoch, 'epochs', epochs)
  return epoch, old_epoch or '0'
end

-- The epoch that a write to the user's log is in. If that write begins it, the one before follows.
local function epoch_of(user_key)
  current_term = current_term or ask_term()
  local epoch = call('HGET', user_key, current_term)
  if epoch then return epoch end
  return start_epoch(user_key)
end

-- Some services have no sharded channels. subscriptions.cpp makes the same choice.
local function publish(channel, message)
  if type(try_call('SPUBLISH', channel, message)) == 'table' then call('PUBLISH', channel, message) end
end

-- How an entry or a hint goes on after its job's id.
local no_progress = ' 0 0\n'
local function frame_progress(version, progress)
  return progress == '' and no_progress or format(' %d %d\n', version, #progress) .. progress
end

-- Tells the user's readers how the log has moved, and of a job's progress. `carried` are the new entries, or none.
local function tell(channel, old_epoch, old_head, epoch, head, job_id, progress, carried)
  publish(channel, format('+%s %d %s %d ', old_epoch, old_head, epoch, head) .. job_id .. progress .. carried)
end

local function tell_progress(user_key, channel, job_id, progress)
  local user = call('HMGET', user_key, 'epoch', 'head')
  local epoch, head = user[1] or '0', user[2] or 0
  tell(channel, epoch, head, epoch, head, job_id, progress, '')
end

-- Stores so many entries, and tells the user's readers of them and of any new progress. It takes each one's count,
-- size, final flag and lines from the arguments, and adds its last event's number to `ends`. Returns the log's
-- epoch, and its head before and after.
local function append_to_log(user_key, log_key, channel, job_id, entries, ends, last_progress, new_progress)
  -- Redis drops a subscriber that falls behind, so a large write is announced without its entries.
  local max_carried = 66 * 1024
  local epoch, old_epoch = epoch_of(user_key)

  local carried, old_head, head = '', nil, nil
  for index = 1, entries do
    local count, size, final, lines = take(4)
    head = call('HINCRBY', user_key, 'head', count)
    old_head = old_head or head - count
    local last = format('%d', head)
    local entry = last .. ' ' .. size .. ' ' .. epoch .. ' ' .. count .. ' ' .. final .. ' ' .. job_id ..
      (final == '1' and last_progress or no_progress) .. lines
    call('ZADD', log_key, last, entry)
    ends[#ends + 1] = head
    carried = carried and #carried + #entry <= max_carried and (index == 1 and entry or carried .. entry)
  end

  -- A lone entry tells all that a header would, and joining one to it would copy it.
  if entries == 1 and carried and not old_epoch and not new_progress then
    publish(channel, carried)
  else
    tell(channel, old_epoch or epoch, old_head, epoch, head, job_id, new_progress or no_progress, carried or '')
  end
  return epoch, old_head, head
end

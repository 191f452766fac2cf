-- Writing to a user's log: a sorted set of entries, scored by their last event's number. The user's hash has
-- its head and epochs, and a job's hash numbers the job's own entries from 1. codec.cpp reads what this packs.

local try_call, type = redis.pcall, type

-- A master's replication id changes whenever its history may have: at a promotion or a restart. Some services
-- do not show it.
local function ask_term()
  local info = try_call('INFO', 'replication')
  if type(info) == 'table' and string.find(info.err, 'nknown') then return 'hidden' end
  if type(info) == 'table' then error(info) end
  local _, colon = string.find(info, 'master_replid:', 1, true)
  if not colon then return 'hidden' end
  return string.sub(info, colon + 1, colon + 40)
end

local current_term -- Asked for once in a script.

-- Returns the new epoch.
local function start_epoch(user_key, head, term)
  local max_epochs = 256 -- As in rules/cursor.hpp.
  local time = call('TIME')
  local digest = redis.sha1hex(term .. time[1] .. time[2] .. user_key)
  local epoch = format('%d', math.max(1, tonumber(string.sub(digest, 1, 12), 16)))

  local epochs = (call('HGET', user_key, 'epochs') or '') .. epoch .. ' ' .. head .. ' '
  local _, count = string.gsub(epochs, '%d+ %d+ ', '')
  if count > max_epochs then epochs = string.gsub(epochs, '%d+ %d+ ', '', 1) end
  call('HSET', user_key, 'term', term, 'epoch', epoch, 'epochs', epochs)
  return epoch
end

-- Some services have no sharded channels. subscriptions.cpp makes the same choice.
local function publish(channel, message)
  if type(try_call('SPUBLISH', channel, message)) == 'table' then call('PUBLISH', channel, message) end
end

local function size_of(text) return text == '' and '0' or format('%d', #text) end

-- Stores so many entries, and tells the user's readers of them and of any new progress. It takes each one's count,
-- size, final flag and lines from the arguments. `job` has id, entries (how many so far), progress and version, and
-- `set_field` is given the job's fields to store. Returns the log's epoch and head, the two as a cursor, and the
-- job's cursor if these are its first entries.
local function append_to_log(user_key, log_key, channel, job, set_field, entries, new_progress)
  -- Redis drops a subscriber that falls behind, so a large write is announced without its entries.
  local max_carried = 66 * 1024
  local user = call('HMGET', user_key, 'head', 'epoch', 'term')
  local old_head, old_epoch = user[1] or '0', user[2] or '0'
  local head, epoch, carried, cursor, number = old_head, old_epoch, '', nil, nil

  if entries > 0 then
    current_term = current_term or ask_term()
    if current_term ~= user[3] then epoch = start_epoch(user_key, head, current_term) end
    if job.entries == 0 then
      cursor = epoch .. ' ' .. head
      set_field('cursor', cursor)
    end
  end
  for index = 1, entries do
    local count, size, final, lines = take(4)
    local progress = final == '1' and job.progress or ''
    head, number = format('%d', head + count), format('%d', job.entries + index)
    local entry = head .. ' ' .. size .. ' ' .. epoch .. ' ' .. count .. ' ' .. final .. ' ' .. job.id .. ' ' ..
      job.version .. ' ' .. size_of(progress) .. '\n' .. progress .. lines
    call('ZADD', log_key, head, entry)
    set_field(number, head)
    carried = carried and #carried + #entry <= max_carried and (index == 1 and entry or carried .. entry)
  end
  local newest = epoch .. ' ' .. head
  if entries > 0 then
    call('HSET', user_key, 'head', head)
    set_field('head', newest)
    set_field('entries', number)
  end

  -- A lone entry tells all that a header would, and joining one to it would copy it.
  local is_lone = entries == 1 and carried and epoch == old_epoch and new_progress == ''
  publish(channel, is_lone and carried or
    '+' .. old_epoch .. ' ' .. old_head .. ' ' .. newest .. ' ' .. job.id .. ' ' .. job.version .. ' ' ..
    size_of(new_progress) .. '\n' .. new_progress .. (carried or ''))
  return epoch, head, newest, cursor
end

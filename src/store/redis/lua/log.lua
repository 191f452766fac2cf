-- Writing to a user's log: a sorted set of entries, scored by their last event's number. The user's hash has
-- its head and epochs, and a job's hash numbers the job's own entries from 1. codec.cpp reads what this packs.

-- A master's replication id changes whenever its history may have: at a promotion or a restart. Some services
-- do not show it.
local function ask_term()
  local info = redis.pcall('INFO', 'replication')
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
  if type(redis.pcall('SPUBLISH', channel, message)) == 'table' then call('PUBLISH', channel, message) end
end

local function size_of(text) return text == '' and '0' or format('%d', #text) end

-- Stores the entries, and tells the user's readers of them and of any new progress. `entries` lists each one's count,
-- final flag and lines. `job` has id, entries (how many so far), progress and version, and `changes` gains the job's
-- fields to store. Returns the log's epoch and head, and the job's cursor if these are its first entries.
local function append_to_log(user_key, log_key, channel, job, changes, entries, new_progress)
  -- Redis drops a subscriber that falls behind, so a large write is announced without its entries.
  local max_carried = 66 * 1024
  local user = call('HMGET', user_key, 'head', 'epoch', 'term')
  local head, epoch = user[1] or '0', user[2] or '0'
  local before, of_job, carried, cursor = epoch .. ' ' .. head, ' ' .. job.id .. ' ' .. job.version .. ' ', '', nil

  if #entries > 0 then
    current_term = current_term or ask_term()
    if current_term ~= user[3] then epoch = start_epoch(user_key, head, current_term) end
    if job.entries == 0 then
      cursor = epoch .. ' ' .. head
      push(changes, 'cursor', cursor)
    end

    local number
    for index = 1, #entries, 3 do
      local count, final, lines = entries[index], entries[index + 1], entries[index + 2]
      local progress = final == '1' and job.progress or ''
      head, number = format('%d', head + count), format('%d', job.entries + (index + 2) / 3)
      local entry = head .. format(' %d ', #lines) .. epoch .. ' ' .. count .. ' ' .. final .. of_job ..
        size_of(progress) .. '\n' .. progress .. lines
      call('ZADD', log_key, head, entry)
      push(changes, number, head)
      carried = carried and #carried + #entry <= max_carried and carried .. entry
    end
    call('HSET', user_key, 'head', head)
    push(changes, 'head', epoch .. ' ' .. head)
    push(changes, 'entries', number)
  end

  publish(channel,
    before .. ' ' .. epoch .. ' ' .. head .. of_job .. size_of(new_progress) .. '\n' .. new_progress .. (carried or ''))
  return epoch, head, cursor
end

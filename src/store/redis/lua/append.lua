-- The commonest commit by far: a report that only adds an entry to its job's log, and its size to a counter. Asking
-- which parts a commit has would cost Lua a third as much again. It gives what commit() of commit.lua would.
local function append()
  local job_key, user_key, log_key, counters_key = take_keys(4)
  local holder, adjustments, channel, count, before_epoch, after_epoch, counter, rise = take(8)

  local found = header_held_by(job_key, holder)
  if not found then return '', 1 end
  local header = decode_header(found)
  if not adjust(header, adjustments) then return found, 1 end

  local epoch, old_epoch = epoch_of(user_key)
  local head = call('HINCRBY', user_key, 'head', count)
  local last = format('%d', head)
  local entry = last .. before_epoch .. epoch .. after_epoch
  call('ZADD', log_key, last, entry)
  if old_epoch then
    local job_id = string.match(after_epoch, '^ %d+ 0 (%S+)') -- It follows the count and the final flag.
    tell(channel, old_epoch, head - count, epoch, head, job_id, no_progress, entry)
  else
    publish(channel, entry)
  end

  move_head(header, epoch, head - count, head)
  header[#header + 1] = head
  local written = encode_header(job_key, header)
  call('HSET', job_key, 'header', written)
  add_to_counter(counters_key, counter, rise)
  return found, written
end

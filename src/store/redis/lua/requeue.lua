-- Moves a job into or out of the ready queue of queue.lua. The user's hash has their turn, and how many jobs
-- they have in each lane.

-- Lists the edits that move a user in one lane from the place `old` to `new`. Either may be nil.
local function move_in_lane(queue_key, lane, tenant, old, new, added, removed)
  local old_first, new_first = old, new
  if tenant ~= '' then
    local users = users_of(lane, tenant)
    if new then push(added, '0', users .. new) end
    if old then push(removed, users .. old) end
    local first, second = unpack(first_in(queue_key, users, '2'))
    old_first, new_first = first, first
    if first == old then new_first = second end
    if new and (not new_first or tonumber(string.sub(new, 1, 15)) < tonumber(string.sub(new_first, 1, 15))) then
      new_first = new
    end
  end
  if old_first == new_first then return end
  if new_first then push(added, '0', owners_of(lane) .. new_first) end
  if old_first then push(removed, owners_of(lane) .. old_first) end
end

-- `move` has user and tenant; old_lane, old_mark, new_lane and new_mark, each '' for none; and `starts`.
local function requeue(queue_key, counters_key, user, move)
  local was_in = user.lanes and cmsgpack.unpack(user.lanes) or {}
  local lanes, added, removed = {}, {}, {}
  for lane, count in pairs(was_in) do lanes[lane] = count end
  local function count_job(lane, delta) lanes[lane] = (lanes[lane] or 0) + delta end
  if move.new_lane ~= '' then
    count_job(move.new_lane, 1)
    push(added, '0', jobs_of(move.new_lane, move.user) .. move.new_mark)
  end
  if move.old_lane ~= '' then
    count_job(move.old_lane, -1)
    push(removed, jobs_of(move.old_lane, move.user) .. move.old_mark)
  end

  local turn = user.turn
  if move.starts or next(was_in) == nil then
    turn = string.format('%015d', redis.call('HINCRBY', counters_key, '#turn', '1'))
    push(user.changes, 'turn', turn)
  end
  local who = '\0' .. move.user .. '\0' .. move.tenant
  for lane, count in pairs(lanes) do
    local old, new = was_in[lane] and user.turn .. who, count > 0 and turn .. who or nil
    if old ~= new then move_in_lane(queue_key, lane, move.tenant, old, new, added, removed) end
    if count <= 0 then lanes[lane] = nil end
  end
  push(user.changes, 'lanes', cmsgpack.pack(lanes))
  call_with('ZADD', queue_key, added)
  call_with('ZREM', queue_key, removed)
end

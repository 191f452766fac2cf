-- Changing the queue of queue.lua. The partition's `groups` hash has each queued group's turn, and then the paths
-- under which it stands. A zero byte follows each of those.

-- Turns follow the clock, so that those of different partitions can be compared.
local function next_turn(counters_key, now)
  local turn = format('%016d', math.max((call('HGET', counters_key, '#turn') or 0) + 1, now + 0))
  call('HSET', counters_key, '#turn', turn)
  return turn
end

local function group_member(path, turn, name) return path .. '\0g' .. turn .. name end

local function stands_under(group, path) return find(group, '\0' .. path .. '\0', 1, true) end

-- `group` is its field so far, if it has one.
local function add_path(groups_key, name, group, turn, path)
  call('HSET', groups_key, name, (group or turn .. '\0') .. path .. '\0')
end

-- Takes a job's place from the arguments, as add_queue_place() writes it. Returns the job's member, and where the
-- first of its groups lies in the arguments.
local function take_place()
  local job, depth = take(2)
  local first = taken + 2
  taken = first + 2 * depth - 1
  return job, first
end

-- These two work outwards from the job, and stop at the first group that stays as it was.
local function enqueue(queue_key, groups_key, counters_key, now)
  local job, first = take_place()
  call('ZADD', queue_key, '0', job)
  for at = first, taken, 2 do
    local name, path = ARGV[at], ARGV[at + 1]
    local group = call('HGET', groups_key, name)
    if group and stands_under(group, path) then return end
    local turn = group and sub(group, 1, turn_digits) or next_turn(counters_key, now)
    add_path(groups_key, name, group, turn, path)
    call('ZADD', queue_key, '0', group_member(path, turn, name))
  end
end

local function dequeue(queue_key, groups_key)
  local job, first = take_place()
  if call('ZREM', queue_key, job) == 0 then return end
  for at = first, taken, 2 do
    if members_under(queue_key, ARGV[at - 1], '1')[1] then return end
    local name, path = ARGV[at], ARGV[at + 1]
    local group = call('HGET', groups_key, name)
    call('ZREM', queue_key, group_member(path, sub(group, 1, turn_digits), name))
    if #group == turn_digits + #path + 2 then
      call('HDEL', groups_key, name)
    else
      local from, to = stands_under(group, path)
      call('HSET', groups_key, name, sub(group, 1, from) .. sub(group, to + 1))
    end
  end
end

local function send_back(queue_key, groups_key, counters_key, now, name)
  local group = call('HGET', groups_key, name)
  if not group then return end
  local old_turn, turn = sub(group, 1, turn_digits), next_turn(counters_key, now)
  call('HSET', groups_key, name, turn .. sub(group, turn_digits + 1))
  local from = turn_digits + 2
  while from <= #group do
    local path = sub(group, from, find(group, '\0', from, true) - 1)
    call('ZADD', queue_key, '0', group_member(path, turn, name))
    call('ZREM', queue_key, group_member(path, old_turn, name))
    from = from + #path + 1
  end
end

-- Changing the queue of queue.lua. The partition's `groups` hash has each queued group's turn, and the paths
-- under which it stands.

local last_turns = {} -- By the key of the counters, where the caller stores them.

-- Turns follow the clock, so that those of different partitions can be compared.
local function next_turn(counters_key, now)
  local last = last_turns[counters_key] or tonumber(call('HGET', counters_key, '#turn')) or 0
  last_turns[counters_key] = math.max(last + 1, tonumber(now))
  return format('%016d', last_turns[counters_key])
end

local function load_group(groups_key, name)
  local stored = call('HGET', groups_key, name)
  if stored then return cmsgpack.unpack(stored) end
end

local function group_member(path, turn, name) return path .. '\0g' .. turn .. name end

local function paths_of(lane, groups)
  local paths = { lane }
  for depth, name in ipairs(groups) do paths[depth + 1] = path_of(paths[depth], name) end
  return paths
end

-- These two work outwards from the job, and stop at the first group that stays as it was.
local function enqueue(queue_key, groups_key, counters_key, now, lane, job, groups)
  local paths = paths_of(lane, groups)
  local added = { '0', paths[#paths] .. '\0j' .. job }
  for depth = #groups, 1, -1 do
    local name, path = groups[depth], paths[depth]
    local turn, parents = load_group(groups_key, name)
    if not turn then turn, parents = next_turn(counters_key, now), {} end
    if parents[path] then break end
    parents[path] = true
    call('HSET', groups_key, name, cmsgpack.pack(turn, parents))
    push(added, '0', group_member(path, turn, name))
  end
  call_with('ZADD', queue_key, added)
end

local function dequeue(queue_key, groups_key, lane, job, groups)
  local paths = paths_of(lane, groups)
  if call('ZREM', queue_key, paths[#paths] .. '\0j' .. job) == 0 then return end
  for depth = #groups, 1, -1 do
    if #members_under(queue_key, paths[depth + 1], '1') > 0 then return end
    local name, path = groups[depth], paths[depth]
    local turn, parents = load_group(groups_key, name)
    parents[path] = nil
    call('ZREM', queue_key, group_member(path, turn, name))
    if next(parents) then
      call('HSET', groups_key, name, cmsgpack.pack(turn, parents))
    else
      call('HDEL', groups_key, name)
    end
  end
end

local function send_back(queue_key, groups_key, counters_key, now, name)
  local old_turn, parents = load_group(groups_key, name)
  if not old_turn then return end
  local turn, added, removed = next_turn(counters_key, now), {}, {}
  for path in pairs(parents) do
    push(added, '0', group_member(path, turn, name))
    push(removed, group_member(path, old_turn, name))
  end
  call('HSET', groups_key, name, cmsgpack.pack(turn, parents))
  call_with('ZADD', queue_key, added)
  call_with('ZREM', queue_key, removed)
end

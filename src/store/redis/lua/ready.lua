-- Store::ready, for one partition. It plays the claims through without making them, and returns the jobs' ids.
local queue_key, counters_key = unpack(KEYS)
local limit, per_user, per_tenant = take(3)
local lanes = take_list()     -- The types at each priority, highest first.
local overrides = take_list() -- Each tenant that has limits of its own, its per_user and its per_tenant.
limit = tonumber(limit)

local priorities, turn_digits, mark_time_digits = 3, 15, 16
local limits_of = {}
for index = 1, #overrides, 3 do limits_of[overrides[index]] = { overrides[index + 1], overrides[index + 2] } end

-- How many more jobs each user and tenant may start: `room` at the outset, less `used` since.
local room, used = { [''] = math.huge }, {}
local function measure(name, ceiling)
  if room[name] then return end
  room[name] = ceiling == '' and math.huge or ceiling - (redis.call('HGET', counters_key, name) or 0)
end
local function room_left(name) return room[name] - (used[name] or 0) end

local users = {}
local function user_at(place)
  local name, tenant = string.match(place, '^%d+%z(%Z+)%z(%Z*)$')
  if not users[name] then
    users[name] = { name = name, tenant = tenant, turn = tonumber(string.sub(place, 1, turn_digits)) }
    local own = limits_of[tenant]
    measure(name, own and own[1] or per_user)
    measure(tenant, own and own[2] or per_tenant)
  end
  return users[name]
end

-- Visits the users under a prefix in turn, until `visit` has said true `wanted` times.
local function walk(prefix, wanted, visit)
  local after
  while wanted > 0 do
    local page = math.max(wanted, 8)
    local places = first_in(queue_key, prefix, page, after)
    for _, place in ipairs(places) do
      if wanted > 0 and visit(user_at(place)) then wanted = wanted - 1 end
    end
    if #places < page then return end
    after = places[page]
  end
end

-- Adds to `line` enough of the lane's users to include whoever the next `limit` claims would serve.
local function gather(lane, line, lanes_of)
  local function admit(user)
    if room[user.name] <= 0 then return false end
    if not lanes_of[user] then
      lanes_of[user] = {}
      push(line, user)
    end
    push(lanes_of[user], lane)
    return true
  end
  walk(owners_of(lane), limit, function(first)
    if first.tenant == '' then return admit(first) end
    if room[first.tenant] <= 0 then return false end
    walk(users_of(lane, first.tenant), math.min(limit, room[first.tenant]), admit)
    return room[first.name] > 0
  end)
end

local function oldest_jobs(user, its_lanes, count)
  local marks = {}
  for _, lane in ipairs(its_lanes) do
    for _, mark in ipairs(first_in(queue_key, jobs_of(lane, user.name), count)) do push(marks, mark) end
  end
  if #its_lanes > 1 then table.sort(marks) end
  return marks
end

local found, back = {}, 10 ^ turn_digits
local types = #lanes / priorities
for priority = 0, priorities - 1 do
  local line, lanes_of, jobs, served = {}, {}, {}, {}
  for index = 1, types do gather(lanes[priority * types + index], line, lanes_of) end
  table.sort(line, function(a, b) return a.turn < b.turn end)

  local front = 1
  while line[front] do
    local user = line[front]
    front = front + 1
    local allowed = math.min(limit - #found, room_left(user.name), room_left(user.tenant))
    if allowed > 0 then
      jobs[user] = jobs[user] or oldest_jobs(user, lanes_of[user], allowed)
      served[user] = (served[user] or 0) + 1
      local mark = jobs[user][served[user]]
      if mark then
        push(found, string.sub(mark, mark_time_digits + 1))
        if #found == limit then return found end
        used[user.name], used[user.tenant] = (used[user.name] or 0) + 1, (used[user.tenant] or 0) + 1
        user.turn = back + #found
        push(line, user)
      end
    end
  end
end
return found

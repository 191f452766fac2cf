-- Queue::front, for one partition, as walk_front() of store/queue.cpp does it. Returns the lines. Each is its
-- lane's number, a list of its groups' names, turns and rooms, and a list of its jobs.
local queue_key, counters_key = unpack(KEYS)
local jobs = tonumber((take(1)))
local lanes, listed_ceilings = take_list(), take_list()

local ceilings = {}
for index = 1, #listed_ceilings, 2 do ceilings[listed_ceilings[index]] = listed_ceilings[index + 1] end

local rooms = {}
local function room_of(group)
  if rooms[group] then return rooms[group] end
  local name = group
  while name and not ceilings[name] do name = string.match(name, '^(.*)\31') end
  local ceiling = tonumber(ceilings[name])
  rooms[group] = ceiling and ceiling - (call('HGET', counters_key, group) or 0) or math.huge
  return rooms[group]
end

local lines_under

local function open_groups(path, wanted, page)
  local open, asked = {}, wanted
  while true do
    for _, member in ipairs(page) do
      local name = string.sub(member, #path + position_digits + 3)
      local lines = room_of(name) > 0 and lines_under(path_of(path, name), 1) or {}
      local turn = string.sub(member, #path + 3, #path + position_digits + 2)
      if #lines > 0 then push(open, { name = name, turn = turn, lines = lines }) end
      if #open == wanted then return open end
    end
    if #page < asked then return open end
    asked = math.max(wanted, 32)
    page = members_under(queue_key, path, asked, page[#page])
  end
end

-- The groups of its lines are listed from the innermost.
function lines_under(path, wanted)
  local page = members_under(queue_key, path, wanted)
  if #page == 0 then return page end
  if string.sub(page[1], #path + 2, #path + 2) == 'j' then
    for index, member in ipairs(page) do page[index] = string.sub(member, #path + 3) end
    return { { 0, {}, page } }
  end

  local lines, open = {}, open_groups(path, wanted, page)
  for _, group in ipairs(open) do
    local room = room_of(group.name)
    local share = math.min(wanted - #open + 1, room)
    for _, line in ipairs(share > 1 and lines_under(path_of(path, group.name), share) or group.lines) do
      push(line[2], { group.name, group.turn, room < math.huge and room })
      push(lines, line)
    end
  end
  return lines
end

local lines = {}
for number, lane in ipairs(lanes) do
  for _, line in ipairs(lines_under(lane, jobs)) do
    line[1] = number - 1
    push(lines, line)
  end
end
return lines

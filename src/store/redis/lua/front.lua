-- Queue::front, for one partition, as walk_front() of store/queue.cpp does it. Returns the lines. Each is its
-- lane's number, a list of its groups' names, turns and rooms, and a list of its jobs.
local huge, min, sub = math.huge, math.min, string.sub
local queue_key, counters_key, ceilings, rooms -- Of the call in hand.

local function room_of(group)
  if rooms[group] then return rooms[group] end
  local name = group
  while name and not ceilings[name] do name = string.match(name, '^(.*)\31') end
  local ceiling = tonumber(ceilings[name])
  rooms[group] = ceiling and ceiling - (call('HGET', counters_key, group) or 0) or huge
  return rooms[group]
end

local lines_under

-- Each comes with the lines for the share that it has if the whole page is open, as it usually is.
local function open_groups(path, wanted, page)
  local open, asked, likely_share = {}, wanted, wanted - #page + 1
  while true do
    for index = 1, #page do
      local name = sub(page[index], #path + position_digits + 3)
      local room = room_of(name)
      local share = min(likely_share, room)
      local lines = room > 0 and lines_under(path_of(path, name), share)
      if lines and #lines > 0 then
        local turn = sub(page[index], #path + 3, #path + position_digits + 2)
        open[#open + 1] = { name = name, turn = turn, room = room, share = share, lines = lines }
        if #open == wanted then return open end
      end
    end
    if #page < asked then return open end
    asked = math.max(wanted, 32)
    page = members_under(queue_key, path, asked, page[#page])
  end
end

-- The groups of its lines are listed from the innermost.
function lines_under(path, wanted)
  local page = members_under(queue_key, path, format('%d', wanted))
  if #page == 0 then return page end
  if sub(page[1], #path + 2, #path + 2) == 'j' then
    for index = 1, #page do page[index] = sub(page[index], #path + 3) end
    return { { 0, { nil }, page } }
  end

  local lines, open = {}, open_groups(path, wanted, page)
  for _, group in ipairs(open) do
    local share = min(wanted - #open + 1, group.room)
    for _, line in ipairs(share == group.share and group.lines or lines_under(path_of(path, group.name), share)) do
      push(line[2], { group.name, group.turn, group.room < huge and group.room })
      push(lines, line)
    end
  end
  return lines
end

local function answer()
  queue_key, counters_key = take_keys(2)
  local jobs = tonumber((take(1)))
  local lanes, listed_ceilings = take_list(), take_list()
  ceilings, rooms = {}, {}
  for index = 1, #listed_ceilings, 2 do ceilings[listed_ceilings[index]] = listed_ceilings[index + 1] end

  local lines = {}
  for number, lane in ipairs(lanes) do
    for _, line in ipairs(lines_under(lane, jobs)) do
      line[1] = number - 1
      push(lines, line)
    end
  end
  return lines
end

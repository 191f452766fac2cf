-- Queue::front, for one partition, as walk_front() of store/queue.cpp does it. Returns a list of members for each
-- lane. A group is followed by its room, and then by what it holds.
local huge, min = math.huge, math.min
local queue_key, counters_key, ceilings, rooms -- Of the call in hand.
local listed, size -- Of the lane in hand.

local function room_of(group)
  if rooms[group] then return rooms[group] end
  local name = group
  while name and not ceilings[name] do name = string.match(name, '^(.*)\31') end
  local ceiling = tonumber(ceilings[name])
  rooms[group] = ceiling and ceiling - (call('HGET', counters_key, group) or 0) or huge
  return rooms[group]
end

local list_under

-- False, and it is not listed, if it could start no job.
local function list_group(path, member, share)
  local name = sub(member, #path + turn_digits + 3)
  local room, before = room_of(name), size
  if room <= 0 then return false end
  listed[size + 1], listed[size + 2], size = member, room < huge and room, size + 2
  list_under(path .. '\30' .. name, min(share, room))
  if size == before + 2 then size = before end
  return size > before
end

-- Goes on past the page until it has listed as many as are wanted. Returns how many it has.
local function list_groups(path, page, wanted, share)
  local open, asked = 0, wanted
  while true do
    for index = 1, #page do
      if list_group(path, page[index], share) then open = open + 1 end
      if open == wanted then return open end
    end
    if #page < asked then return open end
    asked = math.max(wanted, 32)
    page = members_under(queue_key, path, asked, page[#page])
  end
end

function list_under(path, wanted)
  local page = members_under(queue_key, path, format('%d', wanted))
  if not page[1] then return end
  if sub(page[1], #path + 2, #path + 2) == 'j' then
    for index = 1, #page do listed[size + index] = page[index] end
    size = size + #page
    return
  end

  -- No group gets a second job before each of the others has had one. Usually all of the page could start one.
  local before = size
  local open = list_groups(path, page, wanted, wanted - #page + 1)
  if open > 0 and open < #page then
    size = before
    list_groups(path, page, open, wanted - open + 1)
  end
end

local function answer()
  queue_key, counters_key = take_keys(2)
  local jobs = tonumber((take(1)))
  local lanes, listed_ceilings = take_list(), take_list()
  ceilings, rooms = {}, {}
  for index = 1, #listed_ceilings, 2 do ceilings[listed_ceilings[index]] = listed_ceilings[index + 1] end

  for number = 1, #lanes do
    listed, size = {}, 0
    list_under(lanes[number], jobs)
    listed[size + 1] = nil -- Redis ends a list there.
    lanes[number] = listed
  end
  return lanes
end

-- Comes before every script.
--
-- While a Cluster slot is moving, a script starts only if all its keys exist, and fails midway if it touches
-- one that no longer does. So scripts check before they write, add before they remove, and never return to a
-- key that they may have emptied.
--
-- Joining a number to a string keeps 14 digits, so times, revisions and epochs stay strings or go to Redis
-- as numbers.

-- A global is looked up by name at each use.
local ARGV, KEYS, call, tonumber, type, unpack = ARGV, KEYS, redis.call, tonumber, type, unpack
local find, format, sub, pack_struct, unpack_struct = string.find, string.format, string.sub, struct.pack, struct.unpack

local slice = 1000 -- So many values fit Lua's stack.
local taken, keys_taken = 0, 0

-- The next arguments.
local function take(count)
  taken = taken + count
  return unpack(ARGV, taken - count + 1, taken)
end

local function take_keys(count)
  keys_taken = keys_taken + count
  return unpack(KEYS, keys_taken - count + 1, keys_taken)
end

-- The next argument is a length; returns that many more.
local function take_list()
  local start = taken + 1
  taken = start + ARGV[start]
  -- A table that is made whole costs a fraction of one that grows.
  local list = { unpack(ARGV, start + 1, taken - start < slice and taken or start + slice) }
  for index = slice + 1, taken - start do list[index] = ARGV[start + index] end
  return list
end

local function push(list, first, second)
  local size = #list
  list[size + 1], list[size + 2] = first, second
end

-- Calls the command with the list, or a part of it, as its arguments; not at all if there are none.
local function call_with(command, key, list, from, to)
  to = to or #list
  for first = from or 1, to, slice do
    call(command, key, unpack(list, first, to - first < slice and to or first + slice - 1))
  end
end

-- A partition's queue is one sorted set, ordered by its members' text. A member is the path of the lane or group
-- that holds it, a zero byte, and then `j`, a job's time and its id, or `g`, a group's turn and its name.

local turn_digits = 16

-- The first members under the path, after one if that is given.
local function members_under(queue_key, path, count, after)
  return call('ZRANGE', queue_key, '(' .. (after or path), '(' .. path .. '\1', 'BYLEX', 'LIMIT', '0', count)
end

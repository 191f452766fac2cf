-- A partition's ready queue: one sorted set, ordered by its members' text. A lane is a type at a priority, and
-- users and tenants go by the names of their running counters. With | for a zero byte, the members are:
--
--   j|LANE|USER|MARK                  each claimable job; MARK is its time of queueing and its id
--   t|LANE|TENANT|TURN|USER|TENANT    each user of a tenant who has such jobs
--   o|LANE|TURN|USER|TENANT           each owner's first user
--
-- So a claim steps once over a user or a tenant that is at its limit, whatever its backlog.

local function jobs_of(lane, user) return 'j\0' .. lane .. '\0' .. user .. '\0' end
local function users_of(lane, tenant) return 't\0' .. lane .. '\0' .. tenant .. '\0' end
local function owners_of(lane) return 'o\0' .. lane .. '\0' end

-- What follows the prefix in the first members that have it and come after `after`.
local function first_in(queue_key, prefix, count, after)
  local members = redis.call('ZRANGE', queue_key, '(' .. prefix .. (after or ''), '(' .. prefix .. '\255', 'BYLEX',
    'LIMIT', '0', count)
  for index, member in ipairs(members) do members[index] = string.sub(member, #prefix + 1) end
  return members
end

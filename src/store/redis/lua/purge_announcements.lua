-- Logs::purge_announcements.
local log_key, announced_key = unpack(KEYS)

for _, last in ipairs(call('LRANGE', announced_key, '0', '-1')) do
  call('ZREMRANGEBYSCORE', log_key, last, last)
end
call('UNLINK', announced_key)

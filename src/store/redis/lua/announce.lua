-- Logs::announce.
local user_key, log_key, announced_key = unpack(KEYS)
local max_entries, channel = take(2)

local no_job = { id = '', entries = 0, progress = '', version = '0' }
local _, head = append_to_log(user_key, log_key, channel, no_job, function() end, 1, '')
if call('RPUSH', announced_key, head) > tonumber(max_entries) then
  local oldest = call('LPOP', announced_key)
  call('ZREMRANGEBYSCORE', log_key, oldest, oldest)
end

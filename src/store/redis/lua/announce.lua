-- Logs::announce.
local user_key, log_key, announced_key = unpack(KEYS)
local max_entries, channel = take(2)

local _, _, head = append_to_log(user_key, log_key, channel, '', 1, {})
if call('RPUSH', announced_key, format('%d', head)) > tonumber(max_entries) then
  local oldest = call('LPOP', announced_key)
  call('ZREMRANGEBYSCORE', log_key, oldest, oldest)
end

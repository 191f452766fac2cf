-- Logs::read of a user. Returns the log's bounds, the entries, `more`, and each job's id and progress.
local user_key, log_key, progress_key = unpack(KEYS)
local after, max_bytes = take(2)
max_bytes = tonumber(max_bytes)

local bounds = call('HMGET', user_key, 'head', 'floor', 'epochs')

-- Entries differ in size a thousandfold, so each fetch is sized by the largest so far.
local function fill_page()
  local count, largest = 2, 1
  while true do
    local entries = call('ZRANGE', log_key, '(' .. after, '+inf', 'BYSCORE', 'LIMIT', '0', count)
    for _, entry in ipairs(entries) do
      if not add_to_page(entry, max_bytes) then return end
      largest = math.max(largest, #entry)
    end
    if #entries < count then return end
    after = string.match(entries[count], '^%d+')
    count = math.min(64, 1 + math.floor(math.max(0, max_bytes - page.bytes) / largest))
  end
end

if after ~= '' and tonumber(after) < (tonumber(bounds[1]) or 0) then fill_page() end
return { bounds, page.entries, page.more, call('HGETALL', progress_key) }

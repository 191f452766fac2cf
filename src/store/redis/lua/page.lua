-- Filling a page of entries up to a budget of bytes.

local page = { entries = {}, more = 0, bytes = 0 }

-- False once the page is full. The first entry goes in whatever its size.
local function add_to_page(entry, max_bytes)
  page.bytes = page.bytes + string.match(entry, '^%d+ (%d+)')
  if #page.entries > 0 and page.bytes > max_bytes then
    page.more = 1
    return false
  end
  push(page.entries, entry)
  return true
end

-- A job's `header` field, which job_hash.hpp describes. Here it is a list of numbers: the job's own twelve, those
-- whose places follow, and then the ends of its newest entries.

local cursor_at, head_at, version_at, stage_at, filed_at = 13, 15, 17, 18, 19
local unfinished, erasing = 0, 2
local max_unfiled = 7 -- Below filed_at, or a header could be taken for two.
local longest_header = '<' .. string.rep('d', filed_at + max_unfiled)

local function decode_header(stored)
  local size = #stored / 8
  local header = { unpack_struct(sub(longest_header, 1, size + 1), stored) }
  header[size + 1] = nil
  return header
end

-- When the header has too many ends, they move to fields that are named by their entries' numbers.
local function encode_header(job_key, header)
  local size = #header
  if size > filed_at + max_unfiled then
    local fields, filed = {}, header[filed_at]
    for index = 1, size - filed_at do
      push(fields, format('%d', filed + index), format('%d', header[filed_at + index]))
    end
    call_with('HSET', job_key, fields)
    header[filed_at], size = filed + size - filed_at, filed_at
  end
  return pack_struct(sub(longest_header, 1, size + 1), unpack(header, 1, size))
end

local function count_entries(header) return header[filed_at] + #header - filed_at end

-- The last event of the job's entry with this number. They count from 1.
local function end_of_entry(job_key, header, number)
  if number > header[filed_at] then return format('%d', header[filed_at + number - header[filed_at]]) end
  return call('HGET', job_key, format('%d', number))
end

-- The job's new events lie after `old_head`, and up to `head`.
local function move_head(header, epoch, old_head, head)
  if header[head_at + 1] == 0 then header[cursor_at], header[cursor_at + 1] = epoch, old_head end
  header[head_at], header[head_at + 1] = epoch, head
end

-- The job's header as it is stored, if its `holder` field begins so.
local function header_held_by(job_key, holder)
  local fields = call('HMGET', job_key, 'holder', 'header')
  return (fields[1] == holder or fields[1] and find(fields[1], holder, 1, true) == 1) and fields[2]
end

local function progress_of(job_key, header)
  return header[version_at] > 0 and call('HGET', job_key, 'progress') or ''
end

-- Port::write, for one partition. Each step has a name, a key and a list of arguments, as port_writing.cpp writes them.
-- A name that is not one of these is a command.
local steps = {}

-- The job's next entry ends at this event.
function steps.number_entry(job_key, arguments)
  local header = decode_header(call('HGET', job_key, 'header'))
  push(header, tonumber(arguments[1]))
  call('HSET', job_key, 'header', encode_header(job_key, header))
end

function steps.place_group(groups_key, arguments)
  local name, turn, path = unpack(arguments)
  local group = call('HGET', groups_key, name)
  if not (group and stands_under(group, path)) then add_path(groups_key, name, group, turn, path) end
end

function steps.pass_turn(counters_key, arguments)
  if tonumber(arguments[1]) > (tonumber(call('HGET', counters_key, '#turn')) or 0) then
    call('HSET', counters_key, '#turn', arguments[1])
  end
end

while taken < #ARGV do
  local name, key = take(1), take_keys(1)
  local arguments = take_list()
  if steps[name] then steps[name](key, arguments) else call_with(name, key, arguments) end
end

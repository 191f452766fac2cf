-- Counters::adjust. Returns the number as it was found.
local function answer()
  local number_key = take_keys(1)
  local adjustment, life_ms = take(2)
  local found = tonumber(call('GET', number_key)) or 0
  local numbers = { found }
  if adjust(numbers, adjustment) and numbers[1] ~= found then
    call('SET', number_key, format('%d', numbers[1]), 'PX', life_ms)
  end
  return found
end

-- Adjustment of rules/numbers.hpp. Numbers and adjustments come as store/stored_numbers.hpp packs them.

-- Changes a list of numbers. Returns false, and stops, at one that does not lie where it must.
local function adjust(numbers, adjustments)
  for at = 1, #adjustments, 56 do
    local number, least, most, floor, cap, added, rise = unpack_struct('<ddddddd', adjustments, at)
    local before = numbers[number]
    if before < least or before > most then return false end
    local after = (before < floor and floor or before > cap and cap or before) + added
    numbers[number] = after
    if rise > 0 and before ~= 0 and after - before > numbers[rise + 1] - numbers[rise] then
      numbers[rise], numbers[rise + 1] = before, after
    end
  end
  return true
end

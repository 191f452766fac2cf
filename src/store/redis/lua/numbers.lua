-- Adjustment of rules/numbers.hpp. Numbers and adjustments come as store/stored_numbers.hpp packs them.

local unpack_struct = struct.unpack

-- The numbers as the adjustments leave them, packed; nil if one of them does not lie where it must.
local function adjust(packed, adjustments)
  local layout = '<' .. string.rep('d', #packed / 8)
  local numbers = { unpack_struct(layout, packed) }
  for at = 1, #adjustments, 56 do
    local number, least, most, floor, cap, added, rise = unpack_struct('<ddddddd', adjustments, at)
    local before = numbers[number]
    if before < least or before > most then return nil end
    local after = (before < floor and floor or before > cap and cap or before) + added
    numbers[number] = after
    if rise > 0 and before ~= 0 and after - before > numbers[rise + 1] - numbers[rise] then
      numbers[rise], numbers[rise + 1] = before, after
    end
  end
  return struct.pack(layout, unpack(numbers))
end

#pragma once

#include <array>
#include <string_view>

namespace weir::json {

// Whether a string may hold this byte as it is, whatever stands around it.
inline bool is_plain(unsigned char byte) {
  static constexpr auto plain = [] {
    std::array<bool, 256> table{};
    for (unsigned char each = ' '; each <= '~'; ++each) table[each] = each != '"' && each != '\\';
    return table;
  }();
  return plain[byte];
}

// With no early exit, the compiler vectorises this.
bool has_byte(std::string_view text, auto is_wanted) {
  unsigned char found = 0;
  for (const char byte : text) found |= static_cast<unsigned char>(is_wanted(byte));
  return found != 0;
}

}  // namespace weir::json

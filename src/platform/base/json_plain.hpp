#pragma once

#include <array>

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

}  // namespace weir::json

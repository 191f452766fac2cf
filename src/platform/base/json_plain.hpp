#pragma once

#include <string_view>

namespace weir::json {

// Whether a string's byte may need an escape or a check. As a signed byte, whatever is not ASCII lies below
// the space.
inline constexpr auto is_special = [](signed char byte) {
  return (byte < ' ') | (byte == '"') | (byte == '\\');
};

// With no early exit, the compiler vectorises this.
bool has_byte(std::string_view text, auto is_wanted) {
  unsigned char found = 0;
  for (const char byte : text) found |= static_cast<unsigned char>(is_wanted(byte));
  return found != 0;
}

}  // namespace weir::json

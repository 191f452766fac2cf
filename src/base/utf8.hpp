#pragma once

#include <string>
#include <string_view>

namespace weir {

bool is_utf8(std::string_view bytes);
// The bytes as UTF-8, with U+FFFD for each part that is not.
std::string to_utf8(std::string_view bytes);

}  // namespace weir

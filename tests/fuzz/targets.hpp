#pragma once

#include <map>
#include <string_view>

namespace weir::fuzz {

// Gives any bytes to one of Weir's parsers. A refusal is fine. It throws if the parser fails in another way,
// or accepts something and gets it wrong.
using Target = void (*)(std::string_view input);

// By the name of each one's folder in seeds/.
const std::map<std::string_view, Target>& targets();

}  // namespace weir::fuzz

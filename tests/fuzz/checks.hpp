#pragma once

#include <stdexcept>

#include "platform/base/json.hpp"

namespace weir::fuzz {

// The time for parsers that take one, in January 2027.
inline constexpr Time fixed_now{500'000h};

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error{promise};
}

inline void require_framable_json(std::string_view text) try {
  json::validate(text, "what Weir wrote", 2 * json::default_depth);
  require(text.find_first_of("\r\n") == std::string_view::npos, "what is sent has no line break");
} catch (const Problem& problem) {
  throw std::logic_error{problem.detail};
}

// What the parser makes of a caller's input, or nothing if it refuses that as it should. A refusal anywhere
// else in a target is a fault.
template <typename Parse>
std::optional<std::invoke_result_t<Parse>> unless_refused(Parse parse) try {
  return parse();
} catch (const Problem& problem) {
  require(problem.status == 400 || problem.status == 413, "bad input is its sender's fault");
  require(!problem.detail.empty(), "a refusal says why");
  return std::nullopt;
}

}  // namespace weir::fuzz

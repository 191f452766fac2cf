#pragma once

#include <string_view>

// Targets for what other servers answer. None of them makes a request.
namespace weir::fuzz {

// As a Location, and as a Retry-After.
void http_answer(std::string_view input);
void key_set(std::string_view input);
void json_edits(std::string_view input);

}  // namespace weir::fuzz

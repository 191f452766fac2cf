#pragma once

#include <map>
#include <string>

#include "platform/base/time.hpp"

namespace weir::postgres {

// libpq's keywords and their values.
using ConnectionParameters = std::map<std::string, std::string>;

// What the URL says, over Weir's defaults. Throws std::runtime_error, which names `setting` and quotes
// nothing.
ConnectionParameters parse_url(const std::string& url, std::string_view setting, Duration timeout);

}  // namespace weir::postgres

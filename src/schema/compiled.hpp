#pragma once

#include <map>

#include <boost/json/value.hpp>
#include <re2/re2.h>

#include "schema/schema.hpp"

// Weir checks schemas itself because Debian's valijson knows only draft 7, which misreads the 2020-12 schemas
// of MCP tools, and because it lets a caller's input overflow the stack (std::regex) or run without bound.
namespace weir {

struct Schema::Compiled {
  boost::json::value root;
  // Those that RE2, which runs in linear time, can read.
  std::map<std::string, RE2, std::less<>> patterns;
};

std::optional<std::string> find_violation(const Schema::Compiled& schema, const boost::json::value& input);

}  // namespace weir

#pragma once

#include "cli/command.hpp"
#include "platform/net/http.hpp"

namespace weir::cli {

// The options that choose jobs, for a listing or a bulk action.
struct FilterFlags {
  std::optional<std::string> user, tenant, type, status, waiting_for, ref, parent, cause, since, until;
  std::vector<std::string> tags;
  bool dead = false, undelivered = false, ended = false, unfinished = false, retried = false,
       unretried = false;
  bool any_tenant = true;  // Whether --user alone means that name in every tenant.

  // They point into this object.
  std::vector<Option> options();
  // Both throw at a blank value, which would otherwise choose more jobs than were meant.
  [[nodiscard]] net::Fields as_query() const;
  [[nodiscard]] std::string as_json() const;
};

}  // namespace weir::cli

#pragma once

#include "base/problem.hpp"
#include "config/settings.hpp"
#include "core/event.hpp"
#include "core/load_level.hpp"

namespace weir {

// A system event that tells a reader why it is getting less than a live stream.
struct Notice {
  EventType type;
  std::string reason, limit, hint;

  static Notice draining();
  static Notice overloaded();
  // For a 429 or a 503.
  static Notice of(const Problem& refusal);

  [[nodiscard]] std::string data(Duration poll) const;
};

// How long a reader should wait before it asks again.
Duration poll_interval(const StreamSettings& settings, LoadLevel level);

}  // namespace weir

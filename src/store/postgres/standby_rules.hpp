#pragma once

#include <optional>
#include <vector>

#include "platform/base/time.hpp"

// How many standbys must have a write before it is acknowledged.
namespace weir::postgres {

// A primary and its standbys at one moment. Positions are in its write-ahead log.
struct Survey {
  std::int64_t flushed = 0, term = 0;
  bool is_synchronous = false;  // PostgreSQL itself waits for the standbys that may be promoted.
  unsigned expected = 0;        // As last stored for this primary.
  unsigned senders = 0;         // All that stream from it, standbys or not.
  std::vector<std::int64_t> standbys;
  unsigned hidden = 0;  // Standbys whose position Weir's role may not see.

  [[nodiscard]] unsigned reached(std::int64_t position) const;
};

// A standby counts once it has caught up. One that goes is given up after a while, unless it was the last.
unsigned standbys_to_expect(unsigned expected, unsigned reached, Duration short_for);

}  // namespace weir::postgres

#pragma once

#include <algorithm>
#include <atomic>

#include "platform/base/time.hpp"
#include "platform/runtime/world.hpp"

namespace weir::remote {

// A server's clock, read without asking it: the local steady clock plus an offset. Any thread may read it.
class Clock {
 public:
  [[nodiscard]] Time at(Instant instant) const { return Time{ticks(instant) + offset_.load()}; }

  // It read `reading` between the two instants. The offset moves no further than it must to agree, so a
  // slow reply, which says little, changes nothing.
  void correct(Instant asked, Time reading, Instant answered) {
    const Duration since_epoch = reading.time_since_epoch();
    offset_ = std::clamp(offset_.load(), since_epoch - ticks(answered), since_epoch - ticks(asked));
  }

 private:
  static Duration ticks(Instant instant) {
    return std::chrono::duration_cast<Duration>(instant.time_since_epoch());
  }

  std::atomic<Duration> offset_ = wall_now().time_since_epoch() - ticks(steady_now());
};

}  // namespace weir::remote

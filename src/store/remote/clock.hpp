#pragma once

#include <algorithm>
#include <atomic>

#include "platform/base/time.hpp"
#include "platform/runtime/world.hpp"

namespace weir::remote {

// A server's clock, read without asking it: the time since this machine booted, which goes on while it
// sleeps, plus an offset. Any thread may read it.
class Clock {
 public:
  [[nodiscard]] Time at(BootTime moment) const { return Time{ticks(moment) + offset_.load()}; }
  // How long ago the latest reading was asked for.
  [[nodiscard]] Duration age(BootTime moment) const { return ticks(moment) - asked_.load(); }

  // It read `reading` between the two moments. The offset moves no further than it must to agree, so a
  // slow reply, which says little, changes nothing.
  void correct(BootTime asked, Time reading, BootTime answered) {
    const Duration since_epoch = reading.time_since_epoch();
    offset_ = std::clamp(offset_.load(), since_epoch - ticks(answered), since_epoch - ticks(asked));
    asked_ = ticks(asked);
  }

 private:
  static Duration ticks(BootTime moment) {
    return std::chrono::duration_cast<Duration>(moment.time_since_epoch());
  }

  std::atomic<Duration> offset_ = wall_now().time_since_epoch() - ticks(boot_now());
  std::atomic<Duration> asked_{};
};

}  // namespace weir::remote

#pragma once

#include <span>

#include "rules/scaling/queueing.hpp"

namespace weir::scaling {

// A replica's p99: own_queue(), and two things in which a real server differs from it.
struct LatencyCurve {
  // What does not queue at the replica: round trips, changes of thread, and stalls of the machine.
  Seconds fixed_delay{};
  Seconds service_time{};
  // The share of the CPU that is spent once for all the requests at hand, as on a commit. It builds no queue,
  // since a longer queue only spreads it over more requests.
  double amortised = 0;

  [[nodiscard]] double queue_utilisation(double cpu) const { return cpu * (1 - amortised); }
  [[nodiscard]] Seconds p99_at(double cpu) const {
    return fixed_delay + own_queue(queue_utilisation(cpu), service_time).p99;
  }
  // The curve with nothing amortised that has the same p99 at this CPU. It is the steeper one from there on.
  [[nodiscard]] LatencyCurve unamortised_through(double cpu) const {
    return {fixed_delay, service_time * ((1 - cpu) / (1 - queue_utilisation(cpu)))};
  }
};

struct LatencySample {
  double utilisation = 0;
  Seconds p99{};  // Above zero.
};

// The curve with the least squared relative error, so that one stall counts for little. It needs a sample.
LatencyCurve fit_curve(std::span<const LatencySample> samples);

}  // namespace weir::scaling

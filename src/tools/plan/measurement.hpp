#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rules/scaling/queueing.hpp"

// The file that `weir bench` writes and `weir plan --from` reads. Loads are a second's worth, for one
// replica.
namespace weir::plan {

struct MeasuredStep {
  double load = 0, utilisation = 0;
  scaling::Seconds p50{}, p99{};
  bool operator==(const MeasuredStep&) const = default;
};

struct Measurement {
  double capacity = 0;  // The load at `measured_at`.
  double measured_at = 0.7;
  scaling::Seconds p99{};           // At that load.
  scaling::Seconds fixed_delay{};   // The part of that p99 that does not grow with the load.
  double amortised = 0;             // See scaling::LatencyCurve.
  scaling::Seconds service_time{};  // The mean latency when nothing queues.
  std::optional<double> knee;       // The load past which latency runs away, if a step reached it.
  std::vector<MeasuredStep> steps;
  bool operator==(const Measurement&) const = default;
};

std::string write_measurement(const Measurement& measurement);
// Ignores members that it does not know. Throws a Problem that names `file` and the member at fault.
Measurement read_measurement(std::string_view text, std::string_view file);

}  // namespace weir::plan

#include "rules/scaling/queueing.hpp"

#include <cmath>

namespace weir::scaling {
namespace {

// The chance that wait and service together take more than `time` service times. One who waits does so for
// an exponential time at `drain_rate`.
double chance_slower_than(double time, double chance_of_waiting, double drain_rate) {
  const double service_alone = std::exp(-time);
  const double with_wait =
      std::abs(drain_rate - 1) < 1e-6
          ? (1 + time) * service_alone
          : (drain_rate * service_alone - std::exp(-drain_rate * time)) / (drain_rate - 1);
  return std::lerp(service_alone, with_wait, chance_of_waiting);
}

}  // namespace

double erlang_c(std::int64_t servers, double utilisation) {
  // By way of Erlang B's recurrence, since the textbook's factorials overflow at 171 servers.
  const double offered = utilisation * static_cast<double>(servers);
  double blocked = 1;
  for (std::int64_t count = 1; count <= servers; ++count) {
    blocked = offered * blocked / (static_cast<double>(count) + offered * blocked);
  }
  return blocked / (1 - utilisation * (1 - blocked));
}

Latency shared_queue(std::int64_t servers, double utilisation, Seconds service_time) {
  const double chance_of_waiting = erlang_c(servers, utilisation);
  const double drain_rate = static_cast<double>(servers) * (1 - utilisation);
  double low = 0;
  double high = 10 * (1 + 1 / drain_rate);
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (chance_slower_than(middle, chance_of_waiting, drain_rate) > 0.01 ? low : high) = middle;
  }
  return {.mean_wait = service_time * chance_of_waiting / drain_rate, .p99 = service_time * high};
}

Latency own_queue(double utilisation, Seconds service_time) {
  const Seconds mean = service_time / (1 - utilisation);
  return {.mean_wait = mean * utilisation, .p99 = mean * std::log(100.0)};
}

Seconds service_time_for(Seconds p99, double utilisation) {
  return p99 * (1 - utilisation) / std::log(100.0);
}

}  // namespace weir::scaling

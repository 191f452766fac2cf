#pragma once

#include <chrono>
#include <cstdint>

#include "platform/base/time.hpp"

// Closed forms for Poisson arrivals and exponential service times. Utilisation lies in [0, 1).
namespace weir::scaling {

using Seconds = std::chrono::duration<double>;

struct Latency {
  Seconds mean_wait{};  // In the queue.
  Seconds p99{};        // Wait and service together.
};

// The chance that a request finds every server busy.
double erlang_c(std::int64_t servers, double utilisation);

// M/M/c: all servers take from one queue.
Latency shared_queue(std::int64_t servers, double utilisation, Seconds service_time);

// M/M/1: a replica behind a balancer that does not look at queues. More replicas do not flatten this curve.
Latency own_queue(double utilisation, Seconds service_time);

// The service time at which own_queue() has this p99.
Seconds service_time_for(Seconds p99, double utilisation);

// Little's law: how many are in a system at once, whatever the distributions.
inline double in_flight(double arrivals_per_second, Seconds stay) {
  return arrivals_per_second * stay.count();
}

}  // namespace weir::scaling

#pragma once

#include "harness/faults.hpp"

namespace weir::simulator {

// What one run, or many, came to. It is plain data, since a run's process leaves it in shared memory.
struct Tally {
  Tally& operator+=(const Tally& other) {
    for (std::size_t kind = 0; kind < fault_kinds; ++kind) faults[kind] += other.faults[kind];
    jobs += other.jobs;
    events += other.events;
    requests += other.requests;
    store_calls += other.store_calls;
    simulated += other.simulated;
    return *this;
  }

  std::array<std::uint64_t, fault_kinds> faults{};
  std::uint64_t jobs = 0, events = 0, requests = 0, store_calls = 0;
  Duration simulated{};
};

}  // namespace weir::simulator

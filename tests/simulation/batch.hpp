#pragma once

#include <vector>

#include "run.hpp"

namespace weir::simulator {

struct Batch {
  std::vector<std::uint64_t> seeds;
  std::size_t processes = 1;
  bool shows_timeline = false, shows_log = false, shows_faults = false;
};

// Runs each seed in a process of its own, and prints each failure and then the sums. True if all passed.
bool run_batch(const Batch& batch);

}  // namespace weir::simulator

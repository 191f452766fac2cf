#pragma once

#include "harness/tally.hpp"

namespace weir::simulator {

// What a run's process leaves for its parent.
struct Verdict {
  Tally tally;
  bool has_passed = false;
  std::array<char, 1024> failure{};  // Empty if it passed or crashed.
};

// Runs one seed, and ends the process.
[[noreturn]] void run_seed(std::uint64_t seed, bool shows_timeline, Verdict& verdict);

}  // namespace weir::simulator

#pragma once

#include <map>
#include <random>

#include "platform/runtime/concurrency.hpp"
#include "platform/simulation/simulated_host.hpp"
#include "platform/simulation/simulated_network.hpp"

namespace weir {

// Hosts and their network on one thread, where time leaps to whatever is due next. The same seed gives the
// same run. Destroy it only after all that runs in it has ended.
class Simulation {
 public:
  explicit Simulation(std::uint64_t seed) : random_{seed} {}
  Simulation(const Simulation&) = delete;

  // Runs all the loops until the task, which starts on that one, has ended. Throws if nothing is left that
  // could wake it, or if it takes a simulated month.
  template <typename T>
  T run(Loop& loop, Task<T> task) {
    Outcome<T> outcome;
    run_until_done(loop, outcome.capture(std::move(task)));
    return outcome.take();
  }

  // A loop on a host whose clocks are right, and that never fails.
  std::unique_ptr<Loop> start_loop(const char* name) { return sound_host_.start_loop(name); }
  SimulatedNetwork* network() { return &network_; }
  // The true time since it began.
  [[nodiscard]] Duration elapsed() const { return elapsed_; }

 private:
  friend class SimulatedHost;
  class SimulatedLoop;
  struct Work {
    SimulatedLoop* loop;
    std::function<void()> run;  // Empty for the loop's timer.
  };
  using Agenda = std::multimap<Duration, Work>;

  std::unique_ptr<Loop> start_loop_on(SimulatedHost& host);
  void run_until_done(Loop& loop, Task<> task);

  std::mt19937_64 random_;
  Duration elapsed_{};
  Agenda agenda_;  // Work that is due at the same moment keeps its order.
  SimulatedHost sound_host_{*this};
  TaskGroup main_;
  SimulatedNetwork network_;
};

}  // namespace weir

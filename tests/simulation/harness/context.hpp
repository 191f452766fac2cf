#pragma once

#include "harness/scenario.hpp"
#include "harness/tally.hpp"
#include "harness/timeline.hpp"
#include "model/ledger.hpp"
#include "model/violation.hpp"

namespace weir::simulator {

namespace property = model::property;
using model::require;

enum class Phase {
  starting,
  troubled,    // Faults strike.
  recovering,  // No more begin, and those under way end.
  calm,        // Work still comes, and Weir must be prompt.
  settling,    // No more work comes.
  closing,     // Every job has ended and every reader has caught up, so the readers leave.
};

// What all parts of one run share. Nothing of a run is ever destroyed, since a crashed host cannot be
// unwound: its process ends instead.
struct Context {
  Context(std::uint64_t seed, Tally& tally, bool shows_timeline);

  // Whether the fault strikes at this chance for it. If so it is counted and noted.
  bool strikes(Fault fault, double usual_chance, std::string_view victim);
  void count(Fault fault, std::string_view victim);
  // Calls `strike` now and then until the faults end, if the fault is on.
  void repeat(Fault fault, Duration usual_gap, std::function<void()> strike);
  // Calls `action` on the current loop after so long.
  void after(Duration delay, std::function<void()> action);
  // A new machine, whose clocks may be skewed.
  SimulatedHost& add_host(std::string_view name);
  // Ends a host's process at once. Its peers are told, unless its machine has lost power.
  void crash(SimulatedHost& host);
  [[nodiscard]] bool brings_work() const { return phase < Phase::settling; }

  Simulation simulation;
  Dice dice;
  Tally& tally;
  Timeline timeline;
  const FaultPlan faults{dice};
  const Scenario scenario{dice};
  model::Ledger ledger;
  Phase phase = Phase::starting;
  std::unique_ptr<Loop> loop = simulation.start_loop("clients");
  TaskGroup tasks;

 private:
  std::deque<SimulatedHost> hosts_;
};

}  // namespace weir::simulator

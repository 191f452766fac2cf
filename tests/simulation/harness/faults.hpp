#pragma once

#include "platform/base/text.hpp"
#include "platform/simulation/dice.hpp"

namespace weir::simulator {

enum class Fault {
  replica_crash,
  replica_freeze,
  replica_suspend,
  replica_drain,
  replica_memory_short,
  replica_crash_after_write,
  replica_crash_between_commits,
  replica_freeze_in_request,
  worker_crash,
  worker_freeze,
  worker_suspend,
  worker_drain,
  connection_refused,
  connection_slow,
  connection_cut,
  connection_stall,
  request_broken,
  reply_broken,
  webhook_refused,
  spans_refused,
  file_store_error,
  file_store_slow,
  file_write_late,
  store_error,
  store_reply_lost,
  store_write_late,
  store_slow,
  store_full,
  store_away,
  store_cut_off,
  store_tail_lost,
  hint_lost,
  hint_late,
  hint_doubled,
  clock_skew,
  clock_leap,
  store_clock_leap,
};
inline constexpr std::size_t fault_kinds = static_cast<std::size_t>(Fault::store_clock_leap) + 1;
inline constexpr EnumNames<Fault, fault_kinds> fault_names{{"replica crashes",
                                                            "replica freezes",
                                                            "replica's machine sleeps",
                                                            "replica drains",
                                                            "replica is short of memory",
                                                            "replica crashes after a write",
                                                            "replica crashes with more to commit",
                                                            "replica freezes between store calls",
                                                            "worker crashes",
                                                            "worker freezes",
                                                            "worker's machine sleeps",
                                                            "worker drains",
                                                            "connection is refused",
                                                            "connection is slow",
                                                            "connection is cut",
                                                            "connection stalls",
                                                            "request breaks off",
                                                            "reply breaks off",
                                                            "webhook is refused",
                                                            "spans are refused",
                                                            "file store call fails",
                                                            "file store is slow",
                                                            "file lands after its timeout",
                                                            "store call fails",
                                                            "store's reply is lost",
                                                            "write lands after its timeout",
                                                            "store is slow",
                                                            "store is full",
                                                            "store is away",
                                                            "store is cut off from a replica",
                                                            "store loses its tail",
                                                            "hint is lost",
                                                            "hint is late",
                                                            "hint is doubled",
                                                            "clock runs fast or slow",
                                                            "replica's clock leaps",
                                                            "store's clock leaps"}};

// Which faults a seed turns on, and how often each strikes.
class FaultPlan {
 public:
  // A fault that is always on can hide what another would show, so each seed leaves some out.
  explicit FaultPlan(Dice& dice) {
    const double share = dice.one_of({0.25, 0.5, 0.75});
    for (double& each : intensities_) each = dice.chance(share) ? dice.one_of({0.3, 1.0, 3.0}) : 0;
    // It excuses more than any other fault does.
    if (dice.chance(0.5)) intensities_[static_cast<std::size_t>(Fault::store_tail_lost)] = 0;
  }

  // What its usual rate is multiplied by. Zero if it is off.
  [[nodiscard]] double intensity(Fault fault) const { return intensities_[static_cast<std::size_t>(fault)]; }

 private:
  std::array<double, fault_kinds> intensities_{};
};

}  // namespace weir::simulator

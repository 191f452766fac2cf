#include "admission/load_monitor.hpp"

#include "admission/load_pin.hpp"
#include "net/concurrency.hpp"
#include "telemetry/log.hpp"

namespace weir {

Task<> LoadMonitor::run() {
  for (;;) {
    try {
      const std::uint64_t pins_before = pins_made_;
      const auto stored = co_await fetch_load_pin(store_);
      if (pins_made_ == pins_before) pinned_ = stored;
      apply();
    } catch (const Problem& problem) {
      log::debug("the load pin was not read", json::Writer{}.add("cause", problem.detail));
    }
    co_await sleep_for(1s);
  }
}

Task<> LoadMonitor::pin(std::optional<LoadLevel> level) { return run_on(home_, pin_at_home(level)); }

Task<> LoadMonitor::pin_at_home(std::optional<LoadLevel> level) {
  co_await store_load_pin(store_, level);
  ++pins_made_;
  pinned_ = level;
  apply();
}

void LoadMonitor::apply() {
  const LoadLevel level = pinned_.value_or(LoadLevel::normal);
  if (level == condition_.level()) return;
  log::warn("load level changed",
            json::Writer{}.add("from", load_levels[condition_.level()]).add("to", load_levels[level]));
  condition_.set_level(level);
}

}  // namespace weir

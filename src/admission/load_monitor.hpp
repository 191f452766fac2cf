#pragma once

#include "admission/condition.hpp"
#include "net/loop.hpp"
#include "store/store.hpp"

namespace weir {

// Sets the replica's load level.
class LoadMonitor {
 public:
  LoadMonitor(Loop& home, Store& store, Condition& condition)
      : home_{home}, store_{store}, condition_{condition} {}

  // On the home loop, for as long as it runs.
  Task<> run();
  // From any loop. It holds here on return, and on every replica within seconds. Nothing unpins.
  Task<> pin(std::optional<LoadLevel> level);

 private:
  Task<> pin_at_home(std::optional<LoadLevel> level);
  void apply();

  Loop& home_;
  Store& store_;
  Condition& condition_;
  std::optional<LoadLevel> pinned_;
  std::uint64_t pins_made_ = 0;
};

}  // namespace weir

#pragma once

#include <unordered_map>

#include "platform/runtime/background.hpp"
#include "store/postgres/lists.hpp"
#include "store/postgres/pool.hpp"
#include "store/remote/clock.hpp"

namespace weir::postgres {

// Erases what has expired, and raises the floors of the lists that this replica empties. Each search starts
// where the last one ended, so that none walks again through rows that PostgreSQL cannot vacuum yet.
class Upkeep {
 public:
  Upkeep(Pool& pool, const remote::Clock& clock) : pool_{pool}, clock_{clock} {}

  Task<> run(Background& background);
  void note_removal(const Member& member);
  // Store::sweep().
  Task<> sweep(Time now);

 private:
  struct Emptying {
    std::size_t removals = 0;
    std::int64_t furthest = std::numeric_limits<std::int64_t>::min();
  };

  Task<> raise_floors();

  Pool& pool_;
  const remote::Clock& clock_;
  std::unordered_map<std::string, Emptying> lists_;  // By name, and then a byte for the shard.
  Time swept_until_;
  std::int64_t first_feed_xid_ = 0;
};

}  // namespace weir::postgres

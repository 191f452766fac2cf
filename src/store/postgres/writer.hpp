#pragma once

#include <deque>

#include "platform/runtime/condition_variable.hpp"
#include "store/postgres/batch.hpp"
#include "store/postgres/feed.hpp"
#include "store/postgres/notifications.hpp"
#include "store/postgres/standbys.hpp"
#include "store/postgres/upkeep.hpp"

namespace weir::postgres {

// Each write is made under one lock: a partition's, or one of these.
enum Lock : std::uint8_t { catalogue_lock = partition_count, broadcast_lock, probe_lock, lock_count };

// Sends as one transaction the writes that come in one turn of the loop, or while others with the same lock
// are with PostgreSQL. The transaction holds its locks until it has committed, so a log's events become
// visible in the order of their numbers.
class Writer {
 public:
  struct Parts {
    const PostgresOptions& options;
    Pool& pool;
    Feed& feed;
    Notifications& notifications;
    Standbys& standbys;
    Upkeep& upkeep;
    TaskGroup& tasks;
  };

  explicit Writer(Parts parts) : parts_{parts} {}

  // Fills in its answer.
  Task<> write(Write& write, std::size_t lock, bool is_essential, std::size_t bytes);
  // Throws if an essential write has just failed for lack of space.
  void require_room() const;

 private:
  struct Waiter {
    Write& write;
    bool is_essential;
    std::size_t bytes;
    Instant since = steady_now();
    Signal done;
    std::exception_ptr error;
    std::int64_t term = 0;
  };
  struct Line {
    std::deque<Waiter*> waiters;
    bool is_busy = false;
  };
  struct Turn {
    std::vector<std::size_t> locks;  // In order, so that no two transactions wait for each other.
    std::vector<Waiter*> waiters;
  };

  void start_sender();
  Task<> send_batches();
  Turn take_turn();
  Task<> send(Turn turn);
  Task<std::int64_t> transact(Connection& connection, const Turn& turn);
  [[nodiscard]] Failure explained(const Failure& failure) const;

  Parts parts_;
  std::array<Line, lock_count> lines_;
  std::size_t senders_ = 0;
  bool gathering_ = false;  // A sender is letting writes collect.
  Instant gather_until_;
  ConditionVariable large_batch_ended_;
  std::optional<Failure> last_failure_;
  std::optional<Failure> full_;
  Instant full_at_;
};

}  // namespace weir::postgres

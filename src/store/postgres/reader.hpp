#pragma once

#include <deque>
#include <variant>

#include "rules/numbers.hpp"
#include "store/postgres/pool.hpp"

namespace weir::postgres {

// Sends what needs no batch: reads, and writes to unlogged tables. Those that come in one turn of the loop,
// or while earlier ones are with PostgreSQL, go as one pipeline, in which all loads are one statement and all
// adjustments another.
class Reader {
 public:
  struct NumberChange {
    std::string name;
    Adjustment adjustment;
    Time expires;
  };

  // With one pipeline at a time, what is asked for is done in order.
  Reader(Pool& pool, const PostgresOptions& options, TaskGroup& tasks, std::size_t pipelines)
      : pool_{pool}, options_{options}, tasks_{tasks}, max_senders_{pipelines} {}

  Task<Rows> run(Statement statement);
  Task<std::optional<JobRecord>> load(JobId id);
  Task<std::int64_t> adjust(NumberChange change);

 private:
  struct Waiter {
    std::variant<Statement, JobId, NumberChange> request;
    Instant since = steady_now();
    Signal done;
    std::exception_ptr error;
    Rows rows;
    std::optional<Row> row;  // Its own, among those of a shared statement.
  };

  Task<> await_answer(Waiter& waiter);
  Task<> send_pipelines();
  Task<> send(std::vector<Waiter*> waiters);

  Pool& pool_;
  const PostgresOptions& options_;
  TaskGroup& tasks_;
  std::deque<Waiter*> line_;
  std::size_t max_senders_, senders_ = 0;
  bool gathering_ = false;  // A sender is waiting for the turn to end.
};

}  // namespace weir::postgres

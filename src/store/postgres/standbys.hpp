#pragma once

#include "platform/runtime/background.hpp"
#include "store/postgres/pool.hpp"
#include "store/postgres/standby_rules.hpp"
#include "store/remote/clock.hpp"

namespace weir::postgres {

// Watches the primary's standbys, and waits for those that PostgreSQL itself does not. It also sets the
// clock.
class Standbys {
 public:
  Standbys(Pool& pool, const PostgresOptions& options, remote::Clock& clock)
      : pool_{pool}, options_{options}, clock_{clock} {}

  // Throws a lasting Failure if there are standbys that cannot be waited for.
  Task<> start(Background& background);
  // Before the background stops.
  void stop();

  // Throws if a write could not be confirmed just now.
  void require_no_obstacle() const;
  [[nodiscard]] bool is_synchronous() const { return last_.is_synchronous; }
  // Waits until enough standbys have all that was committed in this term, by default the latest.
  Task<> confirm(std::optional<std::int64_t> term);
  Task<Time> read_clock();

 private:
  // The callers whose writes one position covers.
  struct Round {
    ConditionVariable ended;
    std::optional<Failure> failure;
    std::int64_t term = 0;
  };

  [[nodiscard]] unsigned required(const Survey& survey) const;
  [[nodiscard]] std::optional<Failure> obstacle_in(const Survey& survey, unsigned reached) const;
  Task<Rows> ask_primary();
  Task<Survey> survey();
  Task<> keep_watching();
  Task<> play(Round& round);

  Pool& pool_;
  const PostgresOptions& options_;
  remote::Clock& clock_;
  Survey last_;
  std::optional<Failure> obstacle_;
  Instant complete_at_ = steady_now();  // When all that were expected were last in step.
  std::shared_ptr<Round> next_round_;
  Signal wake_;
  bool is_stopped_ = false;
};

}  // namespace weir::postgres

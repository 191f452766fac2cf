#include "jobs/housekeeper.hpp"

#include "base/crypto.hpp"
#include "core/backoff.hpp"
#include "net/concurrency.hpp"
#include "telemetry/log.hpp"

namespace weir {
namespace {

constexpr Duration round_interval = 250ms;
constexpr std::size_t jobs_a_round = 64;

}  // namespace

Task<> Housekeeper::run() {
  for (Instant next_census;;) {
    // A standby that steps back is closing only for a while.
    while (jobs_.condition.closing()) co_await sleep_for(round_interval);
    bool more = false;
    try {
      more = co_await tend_due_jobs();
      if (steady_now() >= next_census) {
        next_census = steady_now() + round_interval;
        co_await jobs_.backlog.refresh();
        co_await admit_deferred();
        co_await jobs_.store.sweep(jobs_.store.now());
      }
    } catch (const Problem& problem) {
      more = false;
      log::debug("housekeeping must wait", json::Writer{}.add("cause", problem.detail));
    }
    if (!more) co_await sleep_for(jittered(round_interval, random_fraction()));
  }
}

// True if more may be due.
Task<bool> Housekeeper::tend_due_jobs() {
  std::vector<Task<>> chores;
  const Scan due{.shelf = shelf::due(), .until = jobs_.store.now(), .limit = jobs_a_round};
  for (ShelfMark& mark : co_await jobs_.store.scan(due)) chores.push_back(tend(std::move(mark.job)));
  const bool more = chores.size() == jobs_a_round;
  co_await all(std::move(chores));
  co_return more;
}

Task<> Housekeeper::tend(JobId id) {
  auto job = co_await jobs_.store.load(std::move(id));
  if (!job || !job->due_at || *job->due_at > jobs_.store.now()) co_return;
  if (!job->erasing && !job->notices.webhooks.empty()) co_return co_await webhooks_.begin(std::move(*job));

  if (!job->erasing) {
    // Otherwise one outage of the store would cost every job its lease.
    const Time grace_until = jobs_.store.now() - health_.unbroken_for() + job->rules.lease;
    job = co_await jobs_.ledger.try_update(std::move(*job),
                                           [&](Transition& change) { change.tick(grace_until); });
  }
  while (job && job->erasing && !co_await jobs_.store.purge(*job)) {
  }
}

Task<> Housekeeper::admit_deferred() {
  if (jobs_.backlog.deferred() <= 0 || jobs_.condition.level() != LoadLevel::normal) co_return;
  const CountLimit limit = jobs_.settings.get()->limits.pending_jobs;
  if (limit && jobs_.backlog.pending() >= *limit) co_return;

  std::vector<Occupancy::Place> places;
  std::vector<Task<std::optional<Job>>> admissions;
  const Scan oldest{.shelf = shelf::deferred(), .limit = 4 * jobs_a_round};
  for (Job& job : co_await jobs_.ledger.find_all(co_await jobs_.store.scan(oldest))) {
    if (!places.emplace_back(jobs_.backlog.reserve_pending(limit))) break;
    admissions.push_back(jobs_.ledger.try_update(std::move(job), &Transition::admit));
  }
  co_await all(std::move(admissions));
}

}  // namespace weir

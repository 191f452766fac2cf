#include "server/jobs/housekeeper.hpp"

#include "platform/log/log.hpp"
#include "platform/runtime/concurrency.hpp"
#include "rules/backoff.hpp"
#include "rules/deadlines.hpp"
#include "server/jobs/pending.hpp"

namespace weir {
namespace {

constexpr Duration round_interval = 250ms, queue_check_interval = 1s;
// Sooner than this, a mark without a job is one that another replica has just purged.
constexpr Duration stray_after = 1min;
constexpr std::size_t jobs_a_round = 64;

}  // namespace

Task<> Housekeeper::run(Background& background) {
  for (Instant next_job_counts, next_queue_check; !background.stopping();) {
    // A standby that steps back is closing only for a while.
    if (jobs_.condition.closing()) {
      co_await background.sleep_for(round_interval);
      continue;
    }
    bool more = false;
    try {
      if (steady_now() >= next_queue_check) {
        next_queue_check = steady_now() + queue_check_interval;
        co_await jobs_.workers.exchange();
        co_await end_hopeless_jobs();
        co_await jobs_.flow.repair();
      }
      more = co_await tend_due_jobs();
      if (steady_now() >= next_job_counts) {
        next_job_counts = steady_now() + round_interval;
        co_await jobs_.backlog.refresh();
        co_await admit_deferred();
        co_await jobs_.store.sweep(jobs_.store.now());
      }
    } catch (const Problem& problem) {
      more = false;
      log::debug("housekeeping must wait", json::Writer{}.add("cause", problem.detail));
    }
    if (!more) co_await background.sleep_for(jittered(round_interval, random_fraction()));
  }
}

Time Housekeeper::working_since() {
  const Instant before = steady_now();
  const Time now = jobs_.store.now();
  const Time since = std::max(now - health_.unbroken_for(), leaps_.observe(before, now, steady_now()));
  // Other replicas may have gone on stamping leases with the time from before a leap.
  return jobs_.store.clock_age() ? since + max_clock_age : since;
}

// Whoever stamped the lease may know of a step back of the store's clock, which this replica does not yet.
Task<bool> Housekeeper::is_lease_over_early(const Job& job) {
  const auto end = job.status == Status::running ? lease_end(job) : job.stops_by;
  if (!is_clock_stale(jobs_.store) && (!end || *end > jobs_.store.now())) co_return false;
  const Time reading = co_await jobs_.store.read_clock(0);
  if (!end || *end > jobs_.store.now()) co_return false;
  co_return *end > reading;
}

// True if more may be due.
Task<bool> Housekeeper::tend_due_jobs() {
  working_since();  // So that a leap is dated when it happens, and not when a job is next due.
  std::vector<Task<>> chores;
  const Scan due{.index_name = indexes::due(), .until = jobs_.store.now(), .limit = jobs_a_round};
  for (IndexEntry& mark : co_await jobs_.store.scan(due)) chores.push_back(tend(std::move(mark)));
  const bool more = chores.size() == jobs_a_round;
  co_await all(std::move(chores));
  co_return more;
}

// A purge removes the mark that its replica knew of, which is another if the store lost that one meanwhile.
Task<> Housekeeper::remove_stray(IndexEntry mark) {
  Commit commit{.partition = partition_of_job(mark.job).value(), .essential = true, .now = jobs_.store.now()};
  commit.unindexed.push_back({indexes::due(), std::move(mark)});
  co_await jobs_.store.commit(std::move(commit));
}

Task<> Housekeeper::tend(IndexEntry mark) {
  auto job = co_await load_job(jobs_.store, mark.job);
  if (!job && mark.time + stray_after < jobs_.store.now()) co_return co_await remove_stray(std::move(mark));
  if (!job || !job->due_at || *job->due_at > jobs_.store.now()) co_return;
  if (const auto next_try = next_try_of(job->deliveries);
      !job->erasing && next_try && *next_try <= jobs_.store.now())
    co_return co_await webhooks_.begin(std::move(*job));
  if (job->held()) co_return co_await jobs_.flow.confirm_in_line(*job);
  // A replica failed before it could finish this.
  if (job->ended() && job->children.unfinished > 0) co_return co_await jobs_.records.cancel_children(*job);

  if (!job->ended() && co_await is_lease_over_early(*job)) co_return;
  if (job->erasing) {
    co_await jobs_.records.purge(*job);
    co_return;
  }
  const auto tick = [&](Transition& change) { change.tick(working_since()); };
  const JobPtr ticked = co_await jobs_.records.try_update(std::move(*job), tick);
  if (ticked && ticked->erasing) co_await jobs_.records.purge(*ticked);
}

// A job that was running when its tool was withdrawn may since have been retried, released or parked.
Task<> Housekeeper::end_hopeless_jobs() {
  for (const auto& [type, jobs] : jobs_.backlog.job_counts()) {
    const bool any_waits = jobs.of(Status::pending) + jobs.of(Status::waiting) + jobs.deferred > 0;
    if (any_waits && co_await jobs_.types.is_withdrawn(type)) co_await fail_jobs_of_withdrawn(jobs_, type);
  }
}

Task<> Housekeeper::admit_deferred() {
  if (jobs_.backlog.deferred() <= 0 || jobs_.condition.level() != LoadLevel::normal) co_return;
  const CountLimit limit = jobs_.settings.get()->limits.pending_jobs;
  if (limit && jobs_.backlog.pending() >= *limit) co_return;

  std::vector<Occupancy::Place> places;
  std::vector<Task<JobPtr>> admissions;
  const Scan oldest{.index_name = indexes::deferred(), .limit = 4 * jobs_a_round};
  for (Job& job : co_await jobs_.records.find_all(co_await jobs_.store.scan(oldest))) {
    if (!places.emplace_back(jobs_.backlog.reserve_pending(limit))) break;
    admissions.push_back(jobs_.records.try_update(std::move(job), &Transition::admit));
  }
  co_await all(std::move(admissions));
}

}  // namespace weir

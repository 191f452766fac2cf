#include "server/jobs/retry.hpp"

#include <fmt/format.h>

#include "platform/log/log.hpp"
#include "platform/runtime/concurrency.hpp"
#include "rules/reference.hpp"
#include "server/jobs/payloads.hpp"
#include "store/layout/job_search.hpp"

namespace weir {
namespace {

constexpr int max_retry_conflicts = 8;

// The successor does their work again, so they need nobody's attention either. If this is cut short, a bulk
// retry of those that are left links them.
Task<> link_failed_descendants(Jobs& jobs, JobId parent, const JobId& successor) try {
  constexpr std::size_t at_once = 100;
  JobSearch search{jobs.store, {.parent = std::move(parent), .status = Status::failed, .retried = false}, {}};
  for (auto found = co_await search.next(at_once); !found.empty(); found = co_await search.next(at_once)) {
    std::vector<Task<Job>> links;
    for (Job& child : co_await jobs.records.find_all(std::move(found)))
      links.push_back(
          jobs.records.update(std::move(child), [&](Transition& change) { change.note_retry(successor); }));
    for (const Job& child : co_await all(std::move(links))) {
      if (child.children.count > 0) co_await link_failed_descendants(jobs, child.id, successor);
    }
  }
} catch (const Problem& problem) {
  log::debug("a retried job's children stay among the failures", json::Writer{}.add("cause", problem.detail));
}

Task<Submitted> submit_successor(Jobs& jobs, const Job& ended, const Retry& how) {
  Submission submission{.user = ended.user,
                        .session = ended.session,
                        .ref = ended.ref,
                        .tags = ended.tags,
                        .traceparent = ended.traceparent,
                        .priority = ended.priority,
                        .files = ended.input_files,
                        .meta = ended.meta,
                        .idempotency_key = how.idempotency_key,
                        .concurrency_key = ended.concurrency_key,
                        .unique_key = ended.unique_key,
                        .by_back_end = how.in_bulk,
                        .in_bulk = how.in_bulk,
                        .leaves_room = how.in_bulk,
                        .hide_input = ended.rules.hide_input,
                        .hide_logs = ended.rules.hide_logs,
                        // The link also refuses a resume whose work an erasure has begun to take.
                        .predecessor = &ended};
  if (how.resume) {
    submission.resumes =
        co_await inheritance_of(jobs.store, ended, jobs.settings.get()->limits_for(ended.user.tenant));
    submission.version = ended.version;
    // The checkpoint that says that it has slept was stored as the sleep began.
    submission.run_at = std::max(ended.run_at, ended.sleeps_until);
  }
  submission.type = co_await jobs.types.get(ended.type);
  submission.input = co_await fill_in(jobs.store, refer(ended.id, ended.input));
  Submitted submitted = co_await submit(jobs, std::move(submission));
  if (how.links_descendants && submitted.kind == Submitted::fresh && ended.children.count > 0)
    co_await link_failed_descendants(jobs, ended.id, submitted.job->id);
  co_return submitted;
}

Task<Job> successor_of(Jobs& jobs, const Job& job) {
  auto successor = co_await jobs.records.find(job.retried_as);
  if (successor) co_return std::move(*successor);
  Problem problem{
      409, "already_retried",
      fmt::format("job {} has been retried as {}, which is no longer kept", job.id, job.retried_as)};
  problem.hint = R"(To run it once more, retry it with {"again": true}.)";
  throw Problem{std::move(problem)};
}

Task<Submitted> retry_newest(Jobs& jobs, Job job, const Retry& how) {
  using enum Retry::Repeat;
  if (how.repeat == never && !job.retried_as.empty())
    co_return Submitted{std::make_unique<Job>(co_await successor_of(jobs, job)), Submitted::duplicate};
  while (how.repeat == after_failure && !job.retried_as.empty() && job.status != Status::completed) {
    Job successor = co_await successor_of(jobs, job);
    // A repeated request gets its first reply.
    if (successor.receipt && successor.receipt->key == how.idempotency_key) break;
    if (!successor.ended() || successor.status == Status::completed) {
      co_await jobs.store.confirm(partition_of(job.user));
      co_return Submitted{std::make_unique<Job>(std::move(successor)), Submitted::duplicate};
    }
    job = std::move(successor);
  }
  co_return co_await submit_successor(jobs, job, how);
}

}  // namespace

Task<Submitted> retry(Jobs& jobs, Job ended, Retry how) {
  for (int conflicts = 0;; ++conflicts) {
    // Each time, since the store may have lost the end.
    if (!ended.ended())
      throw Problem{409, "not_ended", fmt::format("job {} is still {}", ended.id, statuses[ended.status])};
    try {
      co_return co_await retry_newest(jobs, ended, how);
    } catch (const Problem& problem) {
      if (problem.code != "store_busy" || conflicts == max_retry_conflicts) throw;
    }
    ended = co_await jobs.records.get(ended.id);
  }
}

}  // namespace weir

#include "server/jobs/submit.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "platform/log/log.hpp"
#include "rules/job_filter.hpp"
#include "rules/job_json.hpp"
#include "server/jobs/claims.hpp"
#include "server/jobs/payloads.hpp"

namespace weir {
namespace {

constexpr Duration full_queue_retry = 5s;
constexpr std::size_t max_shed_at_once = 32;
constexpr int max_unique_tries = 8;

std::string fingerprint_of(const Submission& submission) {
  std::string options;
  for (const JobFile& file : submission.files) options += fmt::format("\n{}\n{}", file.name, file.sha256);
  for (const std::string& tag : submission.tags) options += "\n#" + tag;
  const std::string flow = fmt::format("\n{}\n{}\n{}\n{}", submission.concurrency_key, submission.unique_key,
                                       submission.when, submission.resumes ? "resume" : "");
  // What is left out adds nothing, so that the receipts of earlier releases still match.
  if (!trim(flow).empty()) options += flow;
  return to_base64url(
      sha256(fmt::format("{}\n{}\n{}\n{}\n{}\n{}", submission.type->name, submission.session, submission.ref,
                         priorities[submission.priority], submission.claim, submission.input) +
             options));
}

bool takes_turns(const Submission& submission) {
  return !submission.concurrency_key.empty() && submission.type->flow.concurrency_per_key;
}

bool is_backlog(const Submission& submission) {
  return submission.by_back_end && (submission.in_bulk || submission.run_at || takes_turns(submission));
}

void check_submission(const Submission& submission, const Limits& limits) {
  check_name("session", submission.session);
  check_name("ref", submission.ref);
  check_tags("tags", submission.tags);
  check_name("worker", submission.worker);
  check_name("concurrency_key", submission.concurrency_key);
  check_name("unique_key", submission.unique_key);
  if (submission.claim && (submission.run_at || takes_turns(submission)))
    throw invalid(
        "a job that may have to wait for its time or its `concurrency_key` cannot be submitted with `claim`");
  check_name("Idempotency-Key", submission.idempotency_key);
  if (submission.input.size() > limits.input_bytes)
    throw too_large("`input`", "limits.input_bytes", limits.input_bytes);
}

Task<> check_input(Jobs& jobs, const Schema& schema, const Submission& submission) {
  const auto violation = co_await jobs.schemas.violation(schema, submission.input);
  if (!violation) co_return;
  // An input that was left out is checked as an empty object, since that is what most schemas describe.
  if (submission.input == "null" && !co_await jobs.schemas.violation(schema, "{}")) co_return;
  throw Problem{422, "invalid_input",
                fmt::format("`input` does not fit {}: {}", submission.type->name, *violation)};
}

Problem queue_full(std::string limit, std::int64_t jobs) {
  return refuse({.status = 503,
                 .code = "queue_full",
                 .limit = std::move(limit),
                 .detail = fmt::format("{} jobs are already waiting", jobs),
                 .hint = "Too many jobs are waiting just now. Try again in a little while.",
                 .retry_after = full_queue_retry});
}

// The newest of the least important pending jobs, if any is less important than `priority`.
Task<std::vector<IndexEntry>> find_victims(Jobs& jobs, Priority priority) {
  const JobCounts job_counts = jobs.backlog.job_counts();
  for (const Priority lower : {Priority::low, Priority::normal}) {
    for (const auto& [type, count] : job_counts) {
      if (lower >= priority || count.of(Status::pending) == 0) continue;
      auto marks = co_await jobs.store.scan(
          {.index_name = indexes::claimable(type, lower), .newest_first = true, .limit = max_shed_at_once});
      if (!marks.empty()) co_return marks;
    }
  }
  co_return std::vector<IndexEntry>{};
}

// If it fails none, claims or other submits have taken them all out of the queue first.
Task<> shed_one(Jobs& jobs, std::vector<IndexEntry> victims) try {
  const auto shed = [](Transition& change) {
    change.abort("shed", "the queue was full (limits.pending_jobs), and a more important job took its place");
  };
  for (IndexEntry& mark : victims) {
    auto victim = co_await jobs.records.find(std::move(mark.job));
    if (victim && victim->claimable() && co_await jobs.records.try_update(std::move(*victim), shed)) break;
  }
} catch (const Problem& problem) {
  // The new job is stored, and its caller must hear so.
  log::debug("no job was shed", json::Writer{}.add("cause", problem.detail));
}

struct Room {
  Occupancy::Place place;
  PendingReason reason = PendingReason::queued;
  std::vector<IndexEntry> victims;  // One must go, but only once the new job has passed its own limits.
};

Task<Room> find_room(Jobs& jobs, const Submission& submission, const Limits& limits) {
  if (submission.priority == Priority::low && jobs.condition.level() == LoadLevel::overloaded) {
    co_await FailWith{refuse({.status = 503,
                              .code = "overloaded",
                              .limit = "load",
                              .detail = "Weir is overloaded, and takes no jobs of low priority",
                              .hint = "The service is very busy. Try again in a little while.",
                              .retry_after = full_queue_retry})};
  }
  if (submission.claim) co_return Room{};
  const auto share_of = [&](CountLimit limit) { return submission.leaves_room ? half_of(limit) : limit; };
  if (submission.run_at > jobs.store.now() || takes_turns(submission)) {
    auto place = jobs.backlog.reserve_held(share_of(limits.held_jobs));
    if (!place) co_await FailWith{queue_full("limits.held_jobs", *share_of(limits.held_jobs))};
    co_return Room{std::move(place)};
  }
  if (auto place = jobs.backlog.reserve_pending(share_of(limits.pending_jobs)))
    co_return Room{std::move(place)};
  if (submission.leaves_room)
    co_await FailWith{queue_full("limits.pending_jobs", *share_of(limits.pending_jobs))};

  if (submission.type->on_full == OnFull::defer) {
    auto place = jobs.backlog.reserve_deferred(limits.deferred_jobs);
    if (!place) co_await FailWith{queue_full("limits.deferred_jobs", *limits.deferred_jobs)};
    co_return Room{std::move(place), PendingReason::deferred};
  }
  if (submission.type->on_full == OnFull::shed) {
    auto victims = co_await find_victims(jobs, submission.priority);
    if (auto place = jobs.backlog.reserve_shedding(std::ssize(victims))) {
      co_return Room{.place = std::move(place), .victims = std::move(victims)};
    }
  }
  co_await FailWith{queue_full("limits.pending_jobs", *limits.pending_jobs)};
}

// A type's own limits free one place at a time, which is for the job whose turn it is. And the order of a
// backlog is decided only once all of it is in the queue.
bool may_skip_queue(const Submission& submission, const Room& room) {
  const FlowLimits& flow = submission.type->flow;
  return submission.dispatcher != nullptr && !submission.in_bulk && submission.priority != Priority::low &&
         !submission.claim && !submission.resumes && !submission.run_at && !takes_turns(submission) &&
         !flow.concurrency && !flow.rate && room.reason == PendingReason::queued && room.victims.empty();
}

Task<JobPtr> create_running(Jobs& jobs, const Job& job, JobRecords::Birth birth,
                            const std::string& worker) try {
  birth.skips_queue = true;
  co_return co_await jobs.flow.start(job.type, job.id, [&](std::optional<IndexEntry> permit) {
    return jobs.records.create(job, birth, [&, permit](Transition& change) {
      change.submit(PendingReason::queued);
      start_attempt(change, worker, permit);
    });
  });
} catch (const Problem& problem) {
  if (problem.status != 429) throw;  // Its type has just been paused or limited.
  co_return nullptr;
}

Task<JobPtr> create_job(Jobs& jobs, Submission& submission, std::optional<Receipt> receipt) {
  const auto settings = jobs.settings.get();
  const Limits& limits = settings->limits_for(submission.user.tenant);
  co_await check_fit(jobs, submission);
  Room room = co_await forward_errors(find_room(jobs, submission, settings->limits));
  const std::size_t bytes = submission.input.size() + (submission.resumes ? submission.resumes->bytes() : 0);
  const auto space = co_await jobs.space.reserve(submission.user, bytes, limits.owner_bytes);

  Job job{.id = submission.inbox_id ? *submission.inbox_id : new_job_id(submission.user),
          .type = submission.type->name,
          .user = submission.user,
          .session = submission.session,
          .ref = submission.ref,
          .traceparent = otlp::valid_traceparent(submission.traceparent),
          .tags = submission.tags,
          .retry_of = submission.predecessor != nullptr ? submission.predecessor->id : "",
          .priority = submission.priority,
          .rules = submission.type->rules,
          .input_files = submission.files,
          .meta = submission.meta,
          .receipt = std::move(receipt),
          .concurrency_key = submission.concurrency_key,
          .unique_key = submission.unique_key,
          .takes_turns = takes_turns(submission),
          .in_backlog = is_backlog(submission) && !limits.pending_jobs_per_user_is_set,
          .run_at = submission.run_at,
          .version = submission.version.value_or(submission.type->version)};
  job.rules.hide_input |= submission.hide_input;
  job.rules.hide_logs |= submission.hide_logs;
  // It may be needed again, if another job holds the unique key for a moment.
  job.input = co_await stash(jobs.store, job.id,
                             job.unique_key.empty() ? std::move(submission.input) : submission.input);
  const JobRecords::Birth birth{submission.type->max_active_per_user, submission.inbox_id.has_value(),
                                submission.predecessor};
  if (may_skip_queue(submission, room)) {
    const auto start = [&](const std::string& worker) { return create_running(jobs, job, birth, worker); };
    if (const auto started = co_await submission.dispatcher->offer(job, start))
      co_return std::make_unique<Job>(as_submitted(*started));
  }

  JobRecords::Steps inherit;
  if (submission.resumes) inherit = co_await prepare_inheritance(jobs.store, job.id, *submission.resumes);
  const JobId id = job.id;
  const auto create = [&](std::optional<IndexEntry> permit) {
    return jobs.records.create(std::move(job), birth, [&, permit](Transition& change) {
      change.submit(room.reason);
      if (inherit) inherit(change);
      if (submission.claim) start_attempt(change, submission.worker, permit);
      change.complete_receipt();
    });
  };
  auto created = co_await (submission.claim ? start_at_once(jobs, submission.type->name, id, create)
                                            : create(std::nullopt));
  if (created && !room.victims.empty()) co_await shed_one(jobs, std::move(room.victims));
  co_return created;
}

Scan scan_for_key(const User& user, std::string_view key) {
  return {.index_name = indexes::of_key(user, key), .partition = partition_of(user), .limit = 1};
}

Task<JobPtr> find_by_key(Jobs& jobs, const User& user, const Receipt& receipt) {
  auto found = co_await jobs.records.find_all(co_await jobs.store.scan(scan_for_key(user, receipt.key)));
  if (found.empty()) co_return nullptr;
  if (found.front().receipt->fingerprint != receipt.fingerprint) {
    throw Problem{
        422, "idempotency_mismatch",
        fmt::format("this Idempotency-Key was used for job {}, with another body", found.front().id)};
  }
  co_await jobs.store.confirm(partition_of(user));
  co_return std::make_unique<Job>(std::move(found.front()));
}

Task<JobPtr> find_by_unique_key(Jobs& jobs, const Submission& submission) {
  const User& user = submission.user;
  const Scan scan{indexes::of_unique_key(user, submission.type->name, submission.unique_key),
                  partition_of(user)};
  auto found = co_await jobs.records.find_all(co_await jobs.store.scan(scan));
  if (found.empty() || found.front().ended()) co_return nullptr;
  co_await jobs.store.confirm(partition_of(user));
  co_return std::make_unique<Job>(std::move(found.front()));
}

Task<Problem> cause_of_conflict(const Submission& submission) {
  if (submission.explain_conflict) co_await submission.explain_conflict();
  co_return store_problem("store_busy", "the job with this key is being erased, or keeps being replaced");
}

// Few submits are repeats, and the commit refuses those. But a repeat must meet no other refusal.
Task<Submitted> try_then_look(Jobs& jobs, Submission& submission, const Receipt& receipt) {
  std::optional<Problem> refusal;
  try {
    if (auto job = co_await create_job(jobs, submission, receipt)) co_return Submitted{std::move(job)};
  } catch (const Problem& problem) {
    if (problem.code == "store_unavailable") throw;
    refusal = problem;
  }
  if (auto job = co_await find_by_key(jobs, submission.user, receipt))
    co_return Submitted{std::move(job), Submitted::repeat};
  if (!refusal) refusal = co_await cause_of_conflict(submission);
  co_await FailWith{std::move(*refusal)};
}

Task<Submitted> create_or_find(Jobs& jobs, Submission& submission) {
  std::optional<Receipt> receipt;
  if (!submission.idempotency_key.empty()) receipt = {submission.idempotency_key, fingerprint_of(submission)};
  const bool is_harmless_to_try = !submission.claim && !submission.resumes && submission.unique_key.empty() &&
                                  submission.input.size() <= max_inline_bytes;
  if (receipt && is_harmless_to_try)
    co_return co_await forward_errors(try_then_look(jobs, submission, *receipt));
  // Look first, so that a repeat takes no permit and writes no blob. The commit settles a race between two.
  for (int tries = submission.unique_key.empty() ? 1 : max_unique_tries;; --tries) {
    if (auto job = receipt ? co_await find_by_key(jobs, submission.user, *receipt) : nullptr)
      co_return Submitted{std::move(job), Submitted::repeat};
    if (auto job = submission.unique_key.empty() ? nullptr : co_await find_by_unique_key(jobs, submission))
      co_return Submitted{std::move(job), Submitted::duplicate};
    if (tries == 0) throw co_await cause_of_conflict(submission);
    if (auto job = co_await forward_errors(create_job(jobs, submission, receipt)))
      co_return Submitted{std::move(job)};
  }
}

}  // namespace

Task<> check_fit(Jobs& jobs, const Submission& submission) {
  check_submission(submission, jobs.settings.get()->limits_for(submission.user.tenant));
  // The schema of another version is not known.
  if (submission.version.value_or(submission.type->version) != submission.type->version) co_return;
  if (submission.type->input) co_await check_input(jobs, *submission.type->input, submission);
}

Task<std::optional<JobId>> find_id_by_key(Jobs& jobs, const User& user, std::string_view key) {
  auto found = co_await jobs.store.scan(scan_for_key(user, key));
  if (found.empty()) co_return std::nullopt;
  co_await jobs.store.confirm(partition_of(user));
  co_return std::move(found.front().job);
}

Task<Submitted> submit(Jobs& jobs, Submission submission) {
  Submitted submitted = co_await forward_errors(create_or_find(jobs, submission));
  if (submitted.job->takes_turns) co_await jobs.flow.take_place(*submitted.job);
  co_return submitted;
}

}  // namespace weir

#include "server/jobs/records.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/log/log.hpp"
#include "platform/runtime/concurrency.hpp"
#include "rules/event_line.hpp"
#include "server/jobs/job_limits.hpp"
#include "server/jobs/job_metrics.hpp"

namespace weir {
namespace {

constexpr int max_conflicts = 32;
constexpr std::size_t jobs_at_once = 32;

JobChange change_of(std::optional<Job> before, const Transition& transition) {
  JobChange change{.before = std::move(before),
                   .job = transition.job(),
                   .sets_activity = transition.depends_on_activity(),
                   .entries = pack(transition.job().id, transition.events()),
                   .blobs = transition.blobs(),
                   .attachments = transition.attachments(),
                   .bookmark = transition.events_after_checkpoint()};
  Job& job = change.job;
  job.revision = random_id();
  change.bytes = line_bytes(change.entries) + (change.before ? 0 : job.input.text.size());
  for (const Blob& blob : change.blobs) change.bytes += blob.size;
  for (const auto& [name, text] : change.attachments) change.bytes += text.size();
  if (!job.user.tenant.empty()) job.counted_bytes = job.extent.bytes + change.bytes;
  return change;
}

// What winds work down must pass when the store is full, or it could never empty.
bool is_essential(const JobChange& change) {
  const bool adds_work = !change.before || (change.job.status == Status::running && !change.entries.empty());
  return !adds_work && (change.job.ended() || change.bytes <= max_entry_bytes);
}

// What somebody else has erased meanwhile needs no more work.
Task<std::size_t> unless_gone(Task<std::size_t> work) try {
  co_return co_await work;
} catch (const Problem& problem) {
  if (problem.status != 404) throw;
  co_return 0;
}

Task<std::size_t> cancel_child(JobRecords& records, Job child) {
  co_await records.update(std::move(child), &Transition::cancel);
  co_return 1;
}

// For an index that the work takes each job out of. Sums what the work gives.
Task<std::size_t> drain_index(JobRecords& records, Store& store, const User& user, std::string index_name,
                              std::function<Task<std::size_t>(Job)> work) {
  const Scan some{std::move(index_name), partition_of(user), false, {}, {}, jobs_at_once};
  std::size_t sum = 0;
  for (auto entries = co_await store.scan(some); !entries.empty(); entries = co_await store.scan(some)) {
    std::vector<Task<std::size_t>> tasks;
    for (Job& job : co_await records.find_all(std::move(entries)))
      tasks.push_back(unless_gone(work(std::move(job))));
    for (const std::size_t each : co_await all(std::move(tasks))) sum += each;
  }
  co_return sum;
}

}  // namespace

std::vector<std::string> webhooks_for(const Settings& settings, const std::string& type) {
  std::vector<std::string> urls;
  for (const Webhook& webhook : settings.webhooks) {
    if (webhook.types.empty() || std::ranges::count(webhook.types, type) > 0) urls.push_back(webhook.url);
  }
  return urls;
}

Problem no_such_job(std::string_view id) { return not_found(fmt::format("there is no job {:.64}", id)); }

Task<std::optional<Job>> JobRecords::find(JobId id) {
  if (!partition_of_job(id)) co_return std::nullopt;
  auto job = co_await load_job(store_, id);
  if (!job && admit_from_inbox) {
    co_await admit_from_inbox(id);
    job = co_await load_job(store_, std::move(id));
  }
  if (job && job->erasing) job.reset();
  co_return job;
}

Task<Job> JobRecords::get(JobId id) {
  auto job = co_await find(id);
  if (!job) throw no_such_job(id);
  co_return std::move(*job);
}

Task<std::vector<Job>> JobRecords::find_all(std::vector<IndexEntry> entries) {
  std::vector<Task<std::optional<Job>>> loads;
  loads.reserve(entries.size());
  for (IndexEntry& entry : entries) loads.push_back(find(std::move(entry.job)));
  std::vector<Job> jobs;
  for (auto& job : co_await all(std::move(loads))) {
    if (job) jobs.push_back(std::move(*job));
  }
  co_return jobs;
}

Task<Job> JobRecords::update(Job job, Steps steps) {
  const JobId id = job.id;
  for (int conflicts = 0; conflicts < max_conflicts; ++conflicts) {
    if (auto stored = co_await try_update(std::move(job), steps)) co_return std::move(*stored);
    job = co_await get(id);
  }
  throw store_problem("store_busy", fmt::format("job {} is changing too often", id));
}

Task<std::optional<Job>> JobRecords::try_update(Job job, Steps steps) {
  Transition change = begin(job);
  steps(change);
  if (change.events().empty() && !change.touched() && change.job() == job) {
    co_await store_.confirm(partition_of(job.user));
    co_return job;
  }
  co_return co_await store(std::move(job), std::move(change), {});
}

Task<std::optional<Job>> JobRecords::create(Job job, Birth birth, Steps steps) {
  Transition change = begin(std::move(job));
  steps(change);
  co_return co_await store(std::nullopt, std::move(change), birth);
}

Task<std::size_t> JobRecords::erase(Job job) {
  // Apart from the erasure, so that readers who are keeping up see the job end.
  job = co_await update(std::move(job), &Transition::cancel);
  if (job.children.unfinished > 0) {
    co_await cancel_children(job);
    job = co_await get(job.id);
  }
  job = co_await update(std::move(job), &Transition::erase);
  co_return 1 + co_await purge(job);
}

Task<std::size_t> JobRecords::purge(const Job& job) {
  const std::size_t descendants =
      job.children.count > 0 ? co_await erase_all(job.user, indexes::children_of(job.id)) : 0;
  if (before_purge) co_await before_purge(job);
  while (!co_await purge_job(store_, job)) {
  }
  co_return descendants;
}

Task<std::size_t> JobRecords::erase_all(const User& user, std::string index_name) {
  return drain_index(*this, store_, user, std::move(index_name), std::bind_front(&JobRecords::erase, this));
}

Task<> JobRecords::cancel_children(const Job& parent) {
  co_await drain_index(*this, store_, parent.user, indexes::unfinished_children_of(parent.id),
                       std::bind_front(cancel_child, std::ref(*this)));
}

Transition JobRecords::begin(Job job) const {
  const auto settings = settings_.get();
  const Limits& limits = settings->limits_for(job.user.tenant);
  Circumstances circumstances{store_.now(),
                              random_fraction(),
                              settings->retention.jobs,
                              settings->retention.dead,
                              webhooks_for(*settings, job.type),
                              limits.children_bytes,
                              limits.checkpoint_bytes};
  return {std::move(job), std::move(circumstances)};
}

Task<std::optional<Job>> JobRecords::store(std::optional<Job> before, Transition transition, Birth birth) {
  JobChange change = change_of(std::move(before), transition);
  Job& job = change.job;
  Commit commit{.essential = is_essential(change) && transition.new_children().empty(),
                .now = transition.now()};
  add_change(commit, change);
  commit.jobs.front().from_inbox = birth.from_inbox;
  if (!change.before && job.receipt)
    commit.index_conditions.push_back({indexes::of_key(job.user, job.receipt->key)});
  if (!change.before && !job.unique_key.empty() && !job.ended())
    commit.index_conditions.push_back({indexes::of_unique_key(job.user, job.type, job.unique_key)});
  for (const Transition& made : transition.new_children()) {
    JobChange child = change_of(std::nullopt, made);
    add_change(commit, child);
  }
  std::optional<Job> parent;
  std::optional<Transition> parents_step;
  if (job.parent && job.ended() && !change.before->ended())
    parent = co_await tell_parent(commit, job, parents_step);
  const JobLimits limits{job, !change.before, settings_.get()->limits_for(job.user.tenant), birth.max_active};
  limits.apply_to(commit.counters);
  const auto counters = commit.counters;

  const Committed committed = co_await store_.commit(std::move(commit));
  if (committed.result == Committed::Result::over_ceiling) {
    const Scan unfinished{
        .index_name = indexes::unfinished_of(job.user), .partition = partition_of(job.user), .limit = 8};
    throw limits.refusal(committed.counter, co_await find_all(co_await store_.scan(unfinished)));
  }
  if (committed.result != Committed::Result::stored) co_return std::nullopt;

  backlog_.count(counters);
  metrics_.note_change(change.before, transition);
  for (const Transition& made : transition.new_children()) metrics_.note_change(std::nullopt, made);
  job.extent = extent_after(change, committed.jobs.front());
  if (parents_step) metrics_.note_change(parent, *parents_step);
  if (parent)
    parent->children.unfinished = committed.jobs.back().numbers[job_number::unfinished_children] - 1;
  if (parents_step) {
    Job woken = parents_step->job();
    co_await follow_up(parent, woken, std::nullopt);
  }
  co_await follow_up(change.before, job, std::move(parent));
  co_return std::move(job);
}

// Gives the parent as it was loaded. Only its last unfinished child takes it through a step.
Task<std::optional<Job>> JobRecords::tell_parent(Commit& commit, const Job& child,
                                                 std::optional<Transition>& last_word) {
  auto parent = co_await find(child.parent->id);
  if (parent && parent->children.unfinished > 1) {
    add_end_of_child(commit, child);
  } else if (parent) {
    last_word.emplace(begin(*parent)).note_end_of(child);
    JobChange change = change_of(parent, *last_word);
    add_change(commit, change);
  }
  co_return parent;
}

// The change is stored, and its caller must hear so whatever happens here.
Task<> JobRecords::follow_up(const std::optional<Job>& before, Job& job, std::optional<Job> parent) try {
  if (after_change) co_await after_change(before, job);
  if (parent && !parent->ended() && parent->children.unfinished > 0)
    co_await store_.commit(progress_commit(*parent, store_.now()));
  if (before && !before->ended() && job.ended() && job.children.unfinished > 0) co_await cancel_children(job);
} catch (const Problem& problem) {
  log::debug("what follows a job's change is left to housekeeping",
             json::Writer{}.add("job", job.id).add("cause", problem.detail));
}

}  // namespace weir

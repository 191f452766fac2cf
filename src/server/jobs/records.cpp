#include "server/jobs/records.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/log/log.hpp"
#include "platform/runtime/concurrency.hpp"
#include "rules/event_line.hpp"
#include "rules/job_json.hpp"
#include "server/jobs/job_limits.hpp"
#include "server/jobs/job_metrics.hpp"
#include "store/layout/record.hpp"

namespace weir {
namespace {

constexpr int max_conflicts = 32;
constexpr std::size_t jobs_at_once = 32;

Problem changing_too_often(const JobId& id) {
  return store_problem("store_busy", fmt::format("job {} is changing too often", id));
}

// It takes the transition's job.
JobChange change_of(std::optional<Job>&& before, Transition& transition) {
  JobChange change{.before = std::move(before),
                   .job = transition.take_job(),
                   .sets_activity = transition.depends_on_activity(),
                   .blobs = transition.blobs(),
                   .attachments = transition.attachments(),
                   .bookmark = transition.events_after_checkpoint()};
  Job& job = change.job;
  job.revision = random_id();
  change.entries = pack(job.id, transition.events());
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

// A job is large, so its step is made in one place and handed on by reference.
struct JobRecords::Step {
  Step(std::optional<Job>&& before, Transition&& transition)
      : change{change_of(std::move(before), transition)},
        events{transition.take_events()},
        new_children{transition.take_new_children()},
        now{transition.now()} {}

  JobChange change;
  std::vector<NewEvent> events;
  std::vector<Transition> new_children;
  Time now;
};

// What a child's end does to its parent. Only its last unfinished child takes it through a step.
struct JobRecords::ParentsPart {
  Job parent;  // As it was loaded.
  std::unique_ptr<Step> step;
};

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
  auto record = co_await store_.load(id);
  if (!record && admit_from_inbox) {
    co_await admit_from_inbox(id);
    record = co_await store_.load(std::move(id));
  }
  if (!record) co_return std::nullopt;
  Job job = decode_job(std::move(*record));
  if (job.erasing) co_return std::nullopt;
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
  throw changing_too_often(id);
}

Task<JobPtr> JobRecords::try_update(Job job, const Steps& steps) {
  Transition transition = begin(job);
  steps(transition);
  if (transition.events().empty() && !transition.touched() && transition.job() == job)
    return confirm(std::move(job));
  return store(std::make_unique<Step>(std::move(job), std::move(transition)), {});
}

Task<JobPtr> JobRecords::confirm(Job job) {
  co_await store_.confirm(partition_of(job.user));
  co_return std::make_unique<Job>(std::move(job));
}

Task<JobPtr> JobRecords::create(Job job, Birth birth, const Steps& steps) {
  Transition transition = begin(std::move(job));
  steps(transition);
  return store(std::make_unique<Step>(std::nullopt, std::move(transition)), birth);
}

Task<std::size_t> JobRecords::erase(Job job) {
  const auto erase_if_over = [](Transition& change) {
    if (change.job().ended() && change.job().children.unfinished == 0) change.erase();
  };
  // Once is enough, unless the store loses the cancel.
  for (int tries = 0; !job.erasing; ++tries) {
    if (tries == max_conflicts) throw changing_too_often(job.id);
    // Apart from the erasure, so that readers who are keeping up see the job end.
    job = co_await update(std::move(job), &Transition::cancel);
    if (job.children.unfinished > 0) {
      co_await cancel_children(job);
      job = co_await get(job.id);
    }
    job = co_await update(std::move(job), erase_if_over);
  }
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

Task<JobPtr> JobRecords::store(std::unique_ptr<Step> step, Birth birth) {
  const std::optional<Job>& before = step->change.before;
  Job& job = step->change.job;
  Commit commit{.essential = is_essential(step->change) && step->new_children.empty(), .now = step->now};
  add_change(commit, step->change);
  commit.jobs.front().from_inbox = birth.from_inbox;
  if (!before && job.receipt)
    commit.index_conditions.push_back({indexes::of_key(job.user, job.receipt->key)});
  if (!before && !job.unique_key.empty() && !job.ended())
    commit.index_conditions.push_back({indexes::of_unique_key(job.user, job.type, job.unique_key)});
  std::vector<Step> children;
  children.reserve(step->new_children.size());
  for (Transition& made : step->new_children)
    add_change(commit, children.emplace_back(std::nullopt, std::move(made)).change);
  if (birth.predecessor != nullptr) link_predecessor(commit, *birth.predecessor, job.id);
  std::unique_ptr<ParentsPart> parents;
  if (job.parent && job.ended() && !before->ended()) parents = co_await tell_parent(commit, job);
  const JobLimits limits{job, !before, settings_.get()->limits_for(job.user.tenant), birth.max_active};
  limits.apply_to(commit.counters);
  if (birth.skips_queue) require_none_pending(commit, job.user);
  std::vector<CounterChange> totals;
  std::ranges::copy_if(commit.counters, std::back_inserter(totals), &CounterChange::in_totals);

  const Committed committed = co_await store_.commit(std::move(commit));
  if (committed.result == Committed::Result::over_ceiling && !birth.skips_queue) {
    const Scan unfinished{
        .index_name = indexes::unfinished_of(job.user), .partition = partition_of(job.user), .limit = 8};
    throw limits.refusal(committed.counter, co_await find_all(co_await store_.scan(unfinished)));
  }
  if (committed.result == Committed::Result::job_differs && birth.predecessor != nullptr)
    throw changing_too_often(birth.predecessor->id);
  if (committed.result != Committed::Result::stored) co_return nullptr;

  backlog_.count(totals);
  note(*step, birth.skips_queue);
  for (const Step& child : children) note(child);
  job.extent = extent_after(step->change, committed.jobs.front());
  if (parents)
    parents->parent.children.unfinished = committed.jobs.back().numbers[job_number::unfinished_children] - 1;
  if (parents && parents->step) {
    note(*parents->step);
    co_await follow_up(parents->step->change, nullptr);
  }
  co_await follow_up(step->change, parents ? &parents->parent : nullptr);
  co_return std::make_unique<Job>(std::move(job));
}

void JobRecords::note(const Step& step, bool skipped_queue) {
  const auto note_change = [&](const std::optional<Job>& before, const Job& job) {
    metrics_.note_change(before, job, step.events, step.now);
    tracer_.note_change(before, job, step.events, step.now);
  };
  if (!skipped_queue) return note_change(step.change.before, step.change.job);
  // Operators see a submit and a start, as for any other job.
  const std::optional submitted{as_submitted(step.change.job)};
  note_change(std::nullopt, *submitted);
  note_change(submitted, step.change.job);
}

void JobRecords::link_predecessor(Commit& commit, const Job& predecessor, const JobId& successor) const {
  Transition link = begin(predecessor);
  link.note_retry(successor);
  JobChange change = change_of(predecessor, link);
  add_change(commit, change);
}

Task<std::unique_ptr<JobRecords::ParentsPart>> JobRecords::tell_parent(Commit& commit, const Job& child) {
  auto parent = co_await find(child.parent->id);
  if (!parent) co_return nullptr;
  auto part = std::make_unique<ParentsPart>(ParentsPart{std::move(*parent)});
  if (part->parent.children.unfinished > 1) {
    add_end_of_child(commit, child);
  } else {
    Transition last_word = begin(part->parent);
    last_word.note_end_of(child);
    part->step = std::make_unique<Step>(part->parent, std::move(last_word));
    add_change(commit, part->step->change);
  }
  co_return part;
}

// The change is stored, and its caller must hear so whatever happens here.
Task<> JobRecords::follow_up(JobChange& change, const Job* parent) try {
  const auto& before = change.before;
  Job& job = change.job;
  if (after_change) co_await after_change(before, job);
  if (parent != nullptr && !parent->ended() && parent->children.unfinished > 0)
    co_await store_.commit(progress_commit(*parent, store_.now()));
  if (before && !before->ended() && job.ended() && job.children.unfinished > 0) co_await cancel_children(job);
} catch (const Problem& problem) {
  log::debug("what follows a job's change is left to housekeeping",
             json::Writer{}.add("job", change.job.id).add("cause", problem.detail));
}

}  // namespace weir

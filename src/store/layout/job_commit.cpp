#include "store/layout/job_commit.hpp"

#include "rules/attachments.hpp"
#include "rules/progress.hpp"
#include "rules/reference.hpp"
#include "store/layout/queueing.hpp"
#include "store/layout/record.hpp"

namespace weir {
namespace {

bool begins_erasing(const JobChange& change) {
  return change.job.erasing && change.before && !change.before->erasing;
}

std::vector<Adjustment> adjustments_of(const JobChange& change) {
  using namespace job_number;
  const Numbers before = change.before ? numbers_of(*change.before) : Numbers{};
  const Numbers after = numbers_of(change.job);
  std::vector<Adjustment> adjustments;
  const auto set = [&](std::size_t number, bool is_guard) {
    adjustments.push_back({number, is_guard ? Bounds::exactly(before.at(number)) : Bounds{},
                           Bounds::exactly(after.at(number))});
  };
  set(revision, true);
  if (before[has_answers] != after[has_answers]) set(has_answers, false);
  for (const std::size_t number : {unfinished_children, outcome_bytes}) {
    if (before.at(number) != after.at(number))
      adjustments.push_back({.number = number, .added = after.at(number) - before.at(number)});
  }
  // Only reports change these, and each of them counts itself.
  for (std::size_t number = reports; change.sets_activity && number < count; ++number) {
    if (number == reports || before.at(number) != after.at(number)) set(number, number == reports);
  }
  // The owner gets back exactly what the job has.
  const Bounds known = begins_erasing(change) ? Bounds::exactly(before[bytes]) : Bounds{};
  adjustments.push_back(
      {.number = bytes, .required = known, .added = static_cast<std::int64_t>(change.bytes)});
  return adjustments;
}

std::optional<std::string> progress_of(const JobChange& change) {
  const Activity none;
  const Activity &before = change.before ? change.before->activity : none, &after = change.job.activity;
  const bool is_new = before.progress != after.progress || before.progress_version != after.progress_version;
  return change.sets_activity && is_new ? std::optional{after.progress} : std::nullopt;
}

std::int64_t owners_gain(const JobChange& change) {
  if (begins_erasing(change)) return -static_cast<std::int64_t>(change.before->extent.bytes);
  return change.job.erasing ? 0 : static_cast<std::int64_t>(change.bytes);
}

void requeue(Commit& commit, const JobChange& change) {
  auto from = change.before ? queue_place(*change.before) : std::nullopt, to = queue_place(change.job);
  if (from != to) {
    if (from) commit.dequeued.push_back(std::move(*from));
    if (to) commit.enqueued.push_back(std::move(*to));
  }

  const bool ran = change.before && change.before->holds_slot(), runs = change.job.holds_slot();
  if (ran == runs) return;
  std::ranges::move(queue_groups(change.job.user),
                    std::back_inserter(runs ? commit.served_groups : commit.freed_groups));
  // A lease that no worker hears of costs the job an attempt.
  commit.cautious |= runs;
}

// So a commit that is delayed for however long cannot name a file whose removal has begun.
void take_uploads(Commit& commit, const JobChange& change) {
  const Job& job = change.job;
  // It has its predecessor's files. The same commit links to that job, and fails if its erasure has begun.
  if (!change.before && !job.retry_of.empty()) return;
  for (const JobFile& file : change.before ? job.files : job.input_files) {
    const IndexKey upload{indexes::of_upload(file.id), {}};
    const bool had_it = change.before && std::ranges::count(change.before->files, file.id, &JobFile::id) > 0;
    if (had_it || std::ranges::count(commit.unindexed, upload) > 0) continue;
    commit.index_conditions.push_back({upload.index_name, false});
    commit.unindexed.push_back(upload);
  }
}

}  // namespace

void add_change(Commit& commit, JobChange& change) {
  const Job& job = change.job;
  commit.partition = partition_of(job.user);
  commit.jobs.push_back({.user = job.user,
                         .id = job.id,
                         .description = change.before ? std::nullopt : std::optional{encode_description(job)},
                         .numbers = adjustments_of(change),
                         .state = state_of(job),
                         .progress = progress_of(change),
                         .entries = std::move(change.entries),
                         .blobs = std::move(change.blobs),
                         .attachments = std::move(change.attachments),
                         .bookmark = change.bookmark});
  reindex(commit, change.before, job);
  take_uploads(commit, change);
  recount(commit.counters, change.before, job);
  add_count(commit.counters, {counter::bytes_of_owner(job.user), owners_gain(change)});
  requeue(commit, change);
}

void require_none_pending(Commit& commit, const User& user) {
  commit.counters.push_back({.name = counter::pending_of_user(user), .ceiling = 0});
  commit.counters.push_back({.name = counter::backlog_of_user(user), .ceiling = 0});
}

Extent extent_after(const JobChange& change, const Committed::Job& found) {
  const auto bytes = static_cast<std::uint64_t>(found.numbers[job_number::bytes]) + change.bytes;
  if (change.bookmark)
    return {found.cursor, found.head, bytes, {found.head.epoch, found.head.seq - *change.bookmark}};
  return {found.cursor, found.head, bytes, change.job.extent.bookmark};
}

void add_end_of_child(Commit& commit, const Job& child) {
  using namespace job_number;
  std::string outcome = outcome_of_child(child);
  add_count(commit.counters, {counter::bytes_of_owner(child.user), std::ssize(outcome)});
  JobWrite& parent = commit.jobs.emplace_back(JobWrite{child.user, child.parent->id});
  parent.numbers = {{.number = unfinished_children, .required = {.least = 2}, .added = -1},
                    {.number = outcome_bytes, .added = static_cast<std::int64_t>(full_size(outcome))},
                    {.number = bytes, .added = std::ssize(outcome)}};
  parent.attachments[attachment_name(Attached::child, child.parent->key)] = std::move(outcome);
}

Commit progress_commit(const Job& parent, Time now) {
  using namespace job_number;
  const Numbers known = numbers_of(parent);
  Commit commit{.partition = partition_of(parent.user), .essential = true, .now = now};
  JobWrite& write = commit.jobs.emplace_back(JobWrite{parent.user, parent.id});
  for (const std::size_t number : {revision, unfinished_children})
    write.numbers.push_back({number, Bounds::exactly(known.at(number))});
  write.progress =
      Progress{parent.attempt, now, parent.rules.progress, children_progress(parent.children)}.encode();
  return commit;
}

Commit commit_of(Append append) {
  Commit commit{.partition = partition_of(append.user), .essential = append.essential, .now = append.now};
  if (append.bytes > 0)
    commit.counters.push_back(
        {counter::bytes_of_owner(append.user), static_cast<std::int64_t>(append.bytes)});
  JobWrite& write = commit.jobs.emplace_back();
  write.numbers = adjustments_of(append.terms());
  write.user = std::move(append.user);
  write.id = std::move(append.job);
  write.lease = std::move(append.lease);
  write.entries = std::move(append.entries);
  if (!append.progress.empty()) write.progress = std::move(append.progress);
  return commit;
}

}  // namespace weir

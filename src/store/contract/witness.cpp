#include "store/contract/witness.hpp"

#include "platform/base/text.hpp"
#include "store/contract/show.hpp"

namespace weir::contract {
namespace {

constexpr std::size_t whole_queue = 10'000;

// These need no model, and so hold for it too.
void insist(bool holds, const char* promise) {
  if (!holds) throw std::logic_error{std::string{"broken promise: "} + promise};
}

std::vector<std::vector<JobId>> by_partition(const std::vector<JobId>& jobs) {
  std::vector<std::vector<JobId>> parts(partition_count);
  for (const JobId& job : jobs) parts.at(partition_of_job(job).value()).push_back(job);
  return parts;
}

}  // namespace

Cursor Witness::renumbered(const User& user, Cursor cursor) {
  if (cursor.epoch == 0) return cursor;
  std::vector<std::uint64_t>& seen = epochs_[user];
  const auto number = static_cast<std::size_t>(std::ranges::find(seen, cursor.epoch) - seen.begin());
  if (number == seen.size()) seen.push_back(cursor.epoch);
  return {number + 1, cursor.seq};
}

std::string Witness::events_after(const User& user, std::uint64_t after, std::span<const Entry> entries) {
  std::string text;
  for (const Entry& entry : entries) {
    insist(entry.last().seq > after, "an entry ends past the cursor");
    std::string_view lines = entry.lines;
    for (Cursor id = renumbered(user, entry.first); id.seq <= entry.last().seq; ++id.seq) {
      const std::string_view line = take_until(lines, '\n');
      if (id.seq > after) text += "\n" + show(id) + ' ' + entry.job + ' ' + show(line);
    }
    insist(lines.empty(), "an entry has no more lines than events");
    if (entry.final || entry.last_progress) text += " final " + show_all(entry.final, entry.last_progress);
  }
  return text;
}

std::string Witness::commit(const std::vector<Commit>& commits) {
  constexpr std::array results{"job_differs", "index_differs", "over_ceiling", "stored"};
  std::vector<Task<Committed>> sent;
  sent.reserve(commits.size());
  for (const Commit& each : commits) sent.push_back(store->commit(each));
  std::string text;
  auto asked = commits.begin();
  for (const Committed& committed : run(all(std::move(sent)))) {
    text.append("\n").append(results.at(static_cast<std::size_t>(committed.result))) +=
        ' ' + show(committed.counter);
    for (std::size_t index = 0; index < committed.jobs.size(); ++index) {
      const auto& [numbers, cursor, head] = committed.jobs[index];
      const User& user = asked->jobs.at(index).user;
      text += ' ' + show(numbers);
      if (committed.result == Committed::Result::stored)
        text += show_all(renumbered(user, cursor), renumbered(user, head));
    }
    ++asked;
  }
  return text;
}

std::string Witness::load(const User& user, const JobId& job) {
  const auto record = run(store->load(job));
  if (!record) return "none";
  return show_all(record->description, record->state, record->numbers, record->progress,
                  record->progress_version, renumbered(user, record->cursor), renumbered(user, record->head),
                  renumbered(user, record->bookmark));
}

std::string Witness::read_to_end(Read read) {
  for (std::string events;;) {
    Page page = run(store->read(read));
    insist(page.entries.size() < 2 || line_bytes(page.entries) <= read.max_bytes,
           "a page keeps to its budget");
    insist(!page.more || !page.entries.empty(), "the first entry comes whatever its size");
    events += events_after(read.user, read.after.value_or(0), page.entries);
    if (page.more) {
      read.after = page.entries.back().last().seq;
      continue;
    }
    for (Epoch& epoch : page.log.epochs) epoch.id = renumbered(read.user, {epoch.id}).epoch;
    std::ranges::sort(page.progress, {}, &StoredProgress::job);
    return show_all(page.log.head, page.log.floor, page.log.epochs, static_cast<int>(page.job)) + '\n' +
           show(page.progress) + events;
  }
}

std::string Witness::purge_whole(const User& user, const JobId& job, const std::vector<IndexKey>& indexed) {
  for (int calls = 0; calls < 1000; ++calls) {
    if (run(store->purge(user, job, indexed))) return "purged";
  }
  return "never ends";
}

std::string Witness::front(QueueQuery query) {
  const auto claimed = [&] { return order_of_claiming(run(store->front(query)), query.jobs); };
  const std::vector<JobId> first = claimed();
  query.jobs = whole_queue;
  const auto some = by_partition(first), whole = by_partition(claimed());
  std::string text = show(first.size());
  for (std::size_t partition = 0; partition < partition_count; ++partition) {
    insist(std::ranges::mismatch(some[partition], whole[partition]).in1 == some[partition].end(),
           "the front of a partition's queue is how the whole of it begins");
    if (!whole[partition].empty()) text += '\n' + show(whole[partition]);
  }
  return text;
}

void Witness::restore() {
  close();
  engine->snapshot();
  engine->roll_back();
  open();
}

std::string Witness::hints() {
  Heard news = take_heard();
  for (Change& change : news.changes) changes_[change.user].push_back(std::move(change));
  std::ranges::move(news.broadcasts, std::back_inserter(broadcasts_));
  heard_of_work_ |= news.work_ready > 0;

  std::string text = show(broadcasts_);
  for (const auto& [user, changes] : changes_) {
    for (const Change& change : changes) {
      text += '\n' + show_all(user, change.job, renumbered(user, change.before),
                              renumbered(user, change.head), change.progress);
      text += events_after(user, change.before.seq, change.entries);
    }
  }
  return text;
}

void Witness::forget_hints() {
  changes_.clear();
  broadcasts_.clear();
  heard_of_work_ = false;
}

}  // namespace weir::contract

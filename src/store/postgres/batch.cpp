#include "store/postgres/batch.hpp"

#include <set>

#include "platform/runtime/world.hpp"
#include "store/logs.hpp"
#include "store/postgres/failure.hpp"

namespace weir::postgres {

void Batch::want(const Commit& commit) {
  for (const JobWrite& write : commit.jobs) {
    jobs_.want(write.id, write.from_inbox);
    if (!write.entries.empty() || write.progress) registers_.want(Log::key(write.user));
  }
  for (const IndexCondition& condition : commit.index_conditions)
    lists_.want_emptiness(commit.partition, index_list(condition.index_name));
  for (const CounterChange& change : commit.counters)
    registers_.want(change.in_totals ? Totals::key(commit.partition)
                                     : counter_key(commit.partition, change.name));
  queue_.want(commit);
}

void Batch::look_up(Pipeline& pipeline) {
  for (const Write* write : writes_) {
    if (const auto* commit = std::get_if<Commit>(&write->operation)) want(*commit);
    if (const auto* told = std::get_if<Announcement>(&write->operation))
      registers_.want(Log::key(told->user));
    if (const auto* purge = std::get_if<Purge>(&write->operation)) {
      jobs_.want(purge->id, false);
      registers_.want(Log::key(purge->user));
    }
  }
  for (const Write* write : writes_) {
    const auto* commit = std::get_if<Commit>(&write->operation);
    if (commit == nullptr || !lists_.wants_emptiness()) continue;
    for (const IndexKey& key : commit->unindexed)
      lists_.expect_removal(commit->partition, index_list(key.index_name));
  }
  jobs_.look_up(pipeline);
  registers_.look_up(pipeline);
  lists_.look_up(pipeline);
}

void Batch::decide(std::int64_t term, std::int64_t number) {
  term_ = term;
  queue_.begin(number);
  reserve_entries();
  for (Write* write : writes_) {
    if (const auto* each = std::get_if<Commit>(&write->operation)) write->committed = commit(*each);
    if (const auto* told = std::get_if<Announcement>(&write->operation))
      news.add(add_to_log(told->user, {}, {told->entry}));
    if (const auto* broadcast = std::get_if<Broadcast>(&write->operation))
      news.broadcasts.push_back(broadcast->message);
  }
  // Last, as they are stored.
  for (Write* write : writes_) {
    const auto* purge = std::get_if<Purge>(&write->operation);
    if (purge == nullptr) continue;
    const JobRow& job = jobs_[purge->id];
    write->answer = !job.exists;
    if (!job.exists) continue;
    if (job.stage != Stage::erasing) throw Failure{"it has lost the write that began a job's erasure"};
    std::uint64_t& floor = logs_[Log::key(purge->user)].bounds.floor;
    floor = std::max(floor, job.record.head.seq);
    purges_.push_back(write);
  }
}

// Growing by steps would copy a large report several times, and leave as much memory behind.
void Batch::reserve_entries() {
  std::size_t entries = 0, bytes = 0;
  for (const Write* write : writes_) {
    const auto* commit = std::get_if<Commit>(&write->operation);
    if (commit == nullptr) continue;
    for (const JobWrite& job : commit->jobs) {
      entries += job.entries.size();
      bytes += line_bytes(job.entries);
    }
  }
  entries_.reserve_last(entries, bytes);
}

std::int64_t& Batch::counter(std::size_t partition, const CounterChange& change) {
  return change.in_totals ? totals_[Totals::key(partition)].counts[change.name]
                          : registers_[counter_key(partition, change.name)].number;
}

Committed Batch::check_conditions(const Commit& commit) {
  using enum Committed::Result;
  decltype(Committed::jobs) found;
  for (const JobWrite& write : commit.jobs) {
    const JobRow& job = jobs_[write.id];
    const bool is_as_expected =
        write.description ? !job.exists : job.exists && job.user_key == write.user.key();
    if (!is_as_expected || (write.lease && write.lease != job.lease) || (write.from_inbox && !job.submission))
      return {.result = job_differs, .jobs = found};
    found.push_back({job.record.numbers});
    if (first_unmet(write.numbers, job.record.numbers) != nullptr)
      return {.result = job_differs, .jobs = found};
  }
  for (const auto& [name, empty] : commit.index_conditions) {
    if (lists_.is_empty(commit.partition, index_list(name)) != empty)
      return {.result = index_differs, .jobs = found};
  }
  for (const CounterChange& change : commit.counters) {
    if (change.is_bounded() && counter(commit.partition, change) + change.delta > *change.ceiling)
      return {.result = over_ceiling, .counter = change.name, .jobs = found};
  }
  return {.jobs = found};
}

Committed Batch::commit(const Commit& commit) {
  Committed committed = check_conditions(commit);
  if (committed.result != Committed::Result::stored) return committed;

  for (std::size_t index = 0; index < commit.jobs.size(); ++index) {
    write_job(commit.jobs[index]);
    const JobRecord& record = jobs_[commit.jobs[index].id].record;
    committed.jobs[index].cursor = record.cursor;
    committed.jobs[index].head = record.head;
  }
  for (const IndexKey& key : commit.unindexed) lists_.remove(Member::of(commit.partition, key));
  for (const IndexKey& key : commit.indexed) lists_.add(Member::of(commit.partition, key));
  for (const CounterChange& change : commit.counters) counter(commit.partition, change) += change.delta;
  news.work_ready |= queue_.apply(commit);
  return committed;
}

void Batch::write_job(const JobWrite& write) {
  JobRow& job = jobs_[write.id];
  JobRecord& record = job.record;
  const bool showed_progress = job.shows_progress();
  const std::uint64_t old_cursor = record.cursor.seq;
  job.exists = job.is_changed = true;
  if (write.description) {
    job.user_key = write.user.key();
    record.description = *write.description;
  }
  adjust(record.numbers, write.numbers);
  if (write.state) {
    record.state = write.state->text;
    job.stage = write.state->stage;
    job.lease = write.state->lease;
    job.has_new_state = true;
  }
  if (write.progress) record.progress = *write.progress;
  if (write.progress && !record.progress.empty()) ++record.progress_version;

  if (!write.entries.empty() || write.progress) {
    std::vector<Entry> entries = write.entries;
    for (Entry& entry : entries) entry.last_progress = entry.final ? job.progress(write.id) : std::nullopt;
    Change change = add_to_log(write.user, write.id, std::move(entries));
    if (write.progress && job.stage == Stage::unfinished) change.progress = job.progress(write.id);
    if (!change.entries.empty()) {
      if (record.head.seq == 0) record.cursor = {change.head.epoch, change.before.seq};
      record.head = change.head;
    }
    news.add(std::move(change));
  }
  if (write.bookmark) record.bookmark = {record.head.epoch, record.head.seq - *write.bookmark};
  jobs_.attach(write);

  if (job.shows_progress() == showed_progress && record.cursor.seq == old_cursor) return;
  if (showed_progress) lists_.remove(Member::of_progress(write.user, write.id, old_cursor));
  if (job.shows_progress()) lists_.add(Member::of_progress(write.user, write.id, record.cursor.seq));
}

Change Batch::add_to_log(const User& user, const JobId& job, std::vector<Entry> entries) {
  Log& log = logs_[Log::key(user)];
  auto& [head, floor, epochs] = log.bounds;
  const Cursor before = log.bounds.head_cursor();
  if (!entries.empty() && (std::exchange(log.term, term_) != term_ || epochs.empty())) {
    if (epochs.size() == max_epochs) epochs.erase(epochs.begin());
    epochs.push_back({random_id(), head});
  }
  const std::string user_key = user.key();
  static const StoredProgress none;
  for (Entry& entry : entries) {
    entry.job = job;
    entry.first = {epochs.back().id, head + 1};
    head += entry.count;
    const StoredProgress& progress = entry.last_progress ? *entry.last_progress : none;
    entries_.add(user_key, job.empty() ? user_key : job, entry.first.epoch, head, entry.count, entry.final,
                 progress.version, progress.encoded, entry.lines);
  }
  return {user, job, before, log.bounds.head_cursor(), std::move(entries)};
}

void Batch::store(Pipeline& pipeline) {
  queue_.finish();
  logs_.encode();
  totals_.encode();
  jobs_.store(pipeline);
  registers_.store(pipeline);
  lists_.store(pipeline);
  pipeline.call_with("add_entries", entries_);

  std::set<std::string> announced_to;
  for (Write* write : writes_) {
    if (const auto* told = std::get_if<Announcement>(&write->operation))
      announced_to.insert(told->user.key());
    if (const auto* statement = std::get_if<Statement>(&write->operation))
      pipeline.add(*statement, [write](const Rows& rows) { write->answer = rows.front().flag(0); });
  }
  for (const std::string& user : announced_to)
    pipeline.add(Statement::call("trim_entries", user, Logs::max_user_entries));
  store_purges(pipeline);
}

void Batch::store_purges(Pipeline& pipeline) {
  if (purges_.empty()) return;
  Columns<Bytes> ids;
  Columns<Int> owners;
  MemberColumns members;
  for (const Write* write : purges_) {
    const auto& purge = std::get<Purge>(write->operation);
    ids.add(purge.id);
    for (const IndexKey& key : purge.indexed) {
      owners.add(ids.size());
      add_member(members, Member::of(partition_of(purge.user), key));
    }
  }
  pipeline.add(Statement::call("purge_jobs", ids, owners, members), [this](const Rows& rows) {
    for (const Row row : rows.all()) purges_.at(row.ordinal())->answer = true;
  });
}

void Batch::each_removed(const std::function<void(const Member&)>& visit) const {
  lists_.each_removed(visit);
  for (const Write* write : purges_) {
    const auto& purge = std::get<Purge>(write->operation);
    for (const IndexKey& key : purge.indexed) visit(Member::of(partition_of(purge.user), key));
  }
}

}  // namespace weir::postgres

#include "store/contract/harness.hpp"

#include "platform/base/text.hpp"
#include "platform/runtime/world.hpp"

namespace weir::contract {

Harness::~Harness() {
  if (store) close();
}

void Harness::start(std::unique_ptr<Engine> fresh) {
  engine = std::move(fresh);
  open();
  now = store->now();
}

void Harness::open() {
  const auto changed = [this](std::shared_ptr<const Change> change) {
    const std::scoped_lock lock{mutex_};
    heard_.changes.push_back(*change);
  };
  const auto work_ready = [this] {
    const std::scoped_lock lock{mutex_};
    ++heard_.work_ready;
  };
  const auto broadcast = [this](std::string_view message) {
    const std::scoped_lock lock{mutex_};
    heard_.broadcasts.emplace_back(message);
  };
  auto made = engine->make_store();
  run(made->open({changed, [](const std::optional<User>&) {}, work_ready, broadcast}));
  store = std::move(made);
}

void Harness::close() {
  run(store->close());
  store.reset();
}

void Harness::reopen() {
  close();
  open();
}

Job Harness::new_job(const User& user, std::string type, Priority priority) {
  now += 1ms;
  return {.id = new_job_id(user),
          .type = std::move(type),
          .user = user,
          .priority = priority,
          .created_at = now,
          .status_since = now};
}

JobChange Harness::change_of(std::optional<Job> before, Job job) {
  job.revision = random_id();
  return {.before = std::move(before), .job = std::move(job)};
}

Commit Harness::commit_of(std::vector<JobChange> changes) const {
  Commit commit{.now = now};
  for (JobChange& change : changes) add_change(commit, change);
  return commit;
}

Append Harness::append_of(const Job& job, std::vector<Entry> entries) const {
  return {.user = job.user, .job = job.id, .lease = job.lease, .entries = std::move(entries), .now = now};
}

Job Harness::save(const JobChange& change) {
  if (run(send(change)).result != Committed::Result::stored)
    throw std::runtime_error{"the store refused a commit"};
  return reload(change.job);
}

Job Harness::change(const Job& job, const std::function<void(Job&)>& edit, std::vector<Entry> entries) {
  JobChange change = change_of(job, job);
  edit(change.job);
  change.sets_activity = change.job.activity != job.activity;
  change.entries = std::move(entries);
  return save(change);
}

Job Harness::claim(const Job& job) {
  return change(job, [&](Job& next) {
    next.status = Status::running;
    next.status_since = now;
    next.lease = random_token(12);
    ++next.attempt;
  });
}

Job Harness::complete(const Job& job) {
  Entry last = entry_of(job.id, "completed");
  last.final = true;
  const auto end = [&](Job& next) {
    next.status = Status::completed;
    next.finished_at = now;
  };
  return change(job, end, {last});
}

Job Harness::mark_erasing(const Job& job) {
  return change(job, [&](Job& next) {
    next.erasing = true;
    next.due_at = now;
  });
}

Job Harness::report(const Job& job, std::string lines, std::uint32_t count) {
  Append append = append_of(job, {entry_of(job.id, std::move(lines), count)});
  append.bytes = append.entries.front().lines.size();
  if (run(append_report(*store, std::move(append))).result != ReportResult::stored) {
    throw std::runtime_error{"the store refused a report"};
  }
  return reload(job);
}

Job Harness::report_progress(const Job& job, std::string progress) {
  Append append = append_of(job);
  append.progress = std::move(progress);
  if (run(append_report(*store, std::move(append))).result != ReportResult::stored) {
    throw std::runtime_error{"the store refused progress"};
  }
  return reload(job);
}

Job Harness::reload(const Job& job) { return run(load_job(*store, job.id)).value(); }

std::size_t Harness::purge(const Job& job) {
  for (std::size_t calls = 1; calls < 1000; ++calls) {
    if (run(purge_job(*store, job))) return calls;
  }
  throw std::runtime_error{"purging does not end"};
}

Page Harness::read(const User& user, std::uint64_t after) {
  return run(store->read({.user = user, .after = after, .max_bytes = 1 << 20}));
}

Page Harness::read(const Job& job, std::uint64_t after) {
  return run(store->read({.user = job.user, .job = job.id, .after = after, .max_bytes = 1 << 20}));
}

std::vector<JobId> Harness::in_index(std::string index_name) {
  std::vector<JobId> ids;
  for (const IndexEntry& mark : run(store->scan({.index_name = std::move(index_name)})))
    ids.push_back(mark.job);
  return ids;
}

std::int64_t Harness::count(const User& user, std::string counter) {
  return run(store->counter(partition_of(user), std::move(counter)));
}

Heard Harness::heard() {
  const std::scoped_lock lock{mutex_};
  return heard_;
}

Heard Harness::take_heard() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(heard_, {});
}

bool Harness::eventually(const std::function<bool()>& condition) {
  for (const Instant deadline = steady_now() + 30s; steady_now() < deadline; run(sleep_for(2ms))) {
    if (condition()) return true;
  }
  return false;
}

Entry entry_of(const JobId& job, std::string lines, std::uint32_t count) {
  return {.job = job, .count = count, .lines = std::move(lines)};
}

std::vector<std::string> lines_of(const Page& page) {
  std::vector<std::string> lines;
  lines.reserve(page.entries.size());
  for (const Entry& entry : page.entries) lines.push_back(entry.lines);
  return lines;
}

std::vector<std::string> events_of(std::span<const Entry> entries) {
  std::vector<std::string> events;
  for (const Entry& entry : entries) {
    std::string_view lines = entry.lines;
    for (Cursor id = entry.first; id.seq <= entry.last().seq; ++id.seq)
      events.push_back(id.text() + ' ' + entry.job + ' ' + std::string{take_until(lines, '\n')});
  }
  return events;
}

std::string every_byte() {
  std::string bytes{"\0\r\n \xff", 5};
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  return bytes;
}

}  // namespace weir::contract

#include "store/sqlite/journal.hpp"

#include <algorithm>

#include <fcntl.h>

#include "store/sqlite/indexes.hpp"
#include "store/sqlite/journal_record.hpp"

namespace weir::sqlite {
namespace {

constexpr std::int64_t held_job_bytes = 1024;  // About what holding one takes, apart from its entries.
constexpr int users_filed_at_once = 8;
// Early filing is spread over this span.
constexpr Duration early_filing_span = Journal::max_age / 4;
// In a lull it begins sooner. Users who are filed together share pages, but the lull may be short.
constexpr Duration age_in_a_lull = Journal::max_age - 3 * early_filing_span / 2;
constexpr int users_in_a_lull = 4;

}  // namespace

void Journal::open(const std::filesystem::path& database, bool sync) {
  // The file's rows build on what the log holds, which a server that was killed may not have synced.
  if (sync) File{path_beside(database, "-wal"), O_RDONLY}.sync();
  file_.emplace(database, sync);
  const std::scoped_lock lock{mutex_};
  must_replay_ = true;
}

void Journal::close() {
  if (file_ && !must_replay_ && !changed_ && users_.empty()) file_->remove();
  file_.reset();
}

void Journal::begin(Connection& db) {
  if (!must_replay_) return;
  users_.clear();
  by_key_.clear();
  by_id_.clear();
  unfiled_.clear();
  row_.clear();
  filed_names_.clear();
  {
    const std::scoped_lock lock{mutex_};
    names_.clear();
  }
  JournalRows rows = file_->recover();
  Rows in_table = db.query("journal_rows");
  std::int64_t end = 0;
  for (std::string row; in_table.next(end, row);) rows[end] = std::move(row);
  for (const auto& [position, row] : rows) {
    position_ = position - 1;
    replay(db, row);
    position_ = position;
  }
  const std::scoped_lock lock{mutex_};
  must_replay_ = changed_ = false;
}

void Journal::replay(Connection& db, std::string_view row) {
  const std::int64_t position = position_;
  while (!row.empty()) {
    auto [basis, commit] = take_record(row);
    const JobId& id = commit.jobs.front().id;
    const auto held = by_id_.find(id);
    auto stored = held == by_id_.end() ? find_job(db, id) : held->second.row;
    if (!stored) continue;
    const HeldUser* user = find(stored->user_key);
    if (basis != RecordBasis::of(*stored, (user == nullptr ? stored->log : user->log).head)) continue;
    position_ = position;
    apply(held == by_id_.end() ? hold(std::move(*stored), commit.now) : held->second, commit);
  }
}

void Journal::before_commit(Connection& db) {
  if (!row_.empty()) {
    position_ += std::ssize(row_);
    keep_within_bounds(db);
    if (db.is_writing() || !file_->append(position_, row_, filed_through()))
      db.run("add_journal_row", position_, row_);
    row_.clear();
  }
  if (!filed_names_.empty()) db.run("trim_journal", filed_through());
}

// It makes room for several rows like this one, so that a flood does not write to the tables each time.
void Journal::keep_within_bounds(Connection& db) {
  if (std::cmp_less_equal(position_ - filed_through(), max_bytes)) return;
  const std::size_t wanted = max_bytes - std::min(8 * row_.size(), max_bytes / 32);
  while (std::cmp_greater(position_ - filed_through(), wanted)) file(db, users_.begin());
}

void Journal::after_commit() {
  changed_ = false;
  file_->release_through(filed_through());
  if (filed_names_.empty()) return;
  const std::scoped_lock lock{mutex_};
  for (const std::string& name : std::exchange(filed_names_, {})) {
    if (--names_.at(name) == 0) names_.erase(name);
  }
}

void Journal::after_rollback() {
  const std::scoped_lock lock{mutex_};
  must_replay_ |= changed_;
}

Written Journal::commit(Connection& db, Sequence& sequence, Commit& commit) {
  last_commit_ = commit.now;
  if (is_due_for_filing(max_age - early_filing_span, 1)) file_oldest(db);
  if (auto written = try_to_hold(db, sequence.term, commit)) return std::move(*written);
  for (const JobWrite& write : commit.jobs) file(db, write.user);
  for (const CounterChange& change : commit.counters) {
    if (change.ceiling) file_counter(db, change.name);
  }
  return sqlite::commit(db, sequence, commit);
}

bool Journal::may_hold(const Commit& commit) {
  if (!commit.is_report()) return false;
  const JobWrite& write = commit.jobs.front();
  return line_bytes(write.entries) + (write.progress ? write.progress->size() : 0) <= max_record_bytes;
}

std::optional<Written> Journal::try_to_hold(Connection& db, Term term, Commit& commit) {
  if (!may_hold(commit)) return std::nullopt;
  const JobWrite& write = commit.jobs.front();

  const auto found = by_id_.find(write.id);
  HeldJob* job = found == by_id_.end() ? nullptr : &found->second;
  if (job == nullptr) {
    auto stored = find_job(db, write.id);
    // What will be refused must not make the journal hold a job.
    if (!stored || stored->stage != Stage::unfinished || write.lease != stored->lease) return std::nullopt;
    job = &hold(std::move(*stored), commit.now);
  }
  const Users::iterator held = job->user;
  Written written;
  if (held->user != write.user || !check_job(write, job->row, written.reply)) {
    written.reply.result = Committed::Result::job_differs;
    return written;
  }
  const bool begins_epoch = !write.entries.empty() && held->log.term != term;
  const bool has_other_counter =
      held->counted > 0 && !commit.counters.empty() && commit.counters.front().name != held->counter;
  if (begins_epoch || has_other_counter) return std::nullopt;

  const auto basis = RecordBasis::of(job->row, held->log.head);
  written.logs.push_back(apply(*job, commit));
  written.reply.jobs.front().cursor = job->row.record.cursor;
  written.reply.jobs.front().head = job->row.record.head;
  write_record(row_, basis, job->row, written.reply.jobs.front().numbers, commit);
  if (held->line_bytes + max_record_bytes > max_entry_bytes) file(db, held);
  return written;
}

LogWrite Journal::apply(HeldJob& held_job, Commit& commit) {
  changed_ = held_job.has_changed = true;
  HeldUser& held = *held_job.user;
  JobRow& job = held_job.row;
  JobWrite& write = commit.jobs.front();
  job.apply(write);
  const Cursor before = held.log.head;
  for (Entry& entry : write.entries) {
    entry.job = job.id;
    entry.first = {before.epoch, before.seq + 1};
    held.log.head = entry.last();
    held.line_bytes += entry.lines.size();
    job.reach(before, held.log.head);
    if (held.entries.empty() || held.entries.back().job != job.id) {
      held.entries.push_back(entry);
    } else {
      held.entries.back().lines += entry.lines;
      held.entries.back().count += entry.count;
    }
  }
  for (const CounterChange& change : commit.counters) {
    if (held.counted == 0) {
      held.counter = change.name;
      held.unfiled = &unfiled_[change.name];
      add_name(change.name);
    }
    held.counted += change.delta;
    *held.unfiled += change.delta;
  }
  return {before, held.log.head, write.progress ? job.progress() : std::nullopt};
}

const Journal::HeldUser* Journal::find(const std::string& user_key) const {
  const auto found = by_key_.find(user_key);
  return found == by_key_.end() ? nullptr : &*found->second;
}

Journal::HeldJob& Journal::hold(JobRow job, Time now) {
  changed_ = true;
  const auto [slot, is_new] = by_key_.try_emplace(job.user_key);
  if (is_new) {
    slot->second = users_.insert(
        users_.end(),
        {.user = User::from_key(job.user_key), .log = job.log, .since = now, .position = position_});
    add_name(job.user_key);
  }
  add_name(job.id);
  position_ += held_job_bytes;
  HeldJob& kept = by_id_[job.id];
  kept = {slot->second, std::move(job)};
  slot->second->jobs.push_back(&kept.row);
  return kept;
}

void Journal::add_name(std::string name) {
  const std::scoped_lock lock{mutex_};
  ++names_[std::move(name)];
}

void Journal::file(Connection& db, const User& user) {
  if (const auto found = by_key_.find(user.key()); found != by_key_.end()) file(db, found->second);
}

void Journal::file_counter(Connection& db, const std::string& counter) {
  for (auto next = users_.begin(); unfiled_.contains(counter);) {
    const auto held = next++;
    if (held->counter == counter) file(db, held);
  }
}

// Users who began together would grow old together, and filing them in one run would hold up every write.
bool Journal::is_due_for_filing(Duration age, int users) const {
  // Twice as often as would just do, since only a write can file any.
  return has_user_aged(age) &&
         last_commit_ - last_early_filing_ >= users * early_filing_span / (2 * std::ssize(users_));
}

bool Journal::has_user_aged(Duration age) const {
  return !users_.empty() && last_commit_ - users_.front().since >= age;
}

bool Journal::wants_a_lull() const { return is_due_for_filing(age_in_a_lull, users_in_a_lull); }

void Journal::use_lull(Connection& db) {
  for (int left = users_in_a_lull; left > 0 && has_user_aged(age_in_a_lull); --left) file_oldest(db);
}

// A job that has been reporting stays held, which spares its next report a search of the tables.
void Journal::file_oldest(Connection& db) {
  last_early_filing_ = last_commit_;
  std::vector<JobRow> active;
  for (const JobRow* job : users_.front().jobs) {
    if (by_id_.at(job->id).has_changed) active.emplace_back(*job).log = users_.front().log;
  }
  file(db, users_.begin());
  for (JobRow& job : active) hold(std::move(job), last_commit_);
}

bool Journal::file_older(Connection& db, Time than) {
  const auto any = [&] { return !users_.empty() && users_.front().since < than; };
  for (int left = users_filed_at_once; left > 0 && any(); --left) file(db, users_.begin());
  return any();
}

void Journal::file(Connection& db, Users::iterator held) {
  changed_ = true;
  for (const Entry& entry : held->entries)
    insert_entry(db, held->log, by_id_.at(entry.job).row.number, entry);
  if (!held->entries.empty()) save_head(db, held->log);
  for (const JobRow* job : held->jobs) {
    save_job(db, *job);
    by_id_.erase(filed_names_.emplace_back(job->id));
  }
  if (held->counted > 0) {
    count(db, partition_of(held->user), {held->counter, held->counted});
    *held->unfiled -= held->counted;
    if (*held->unfiled == 0) unfiled_.erase(held->counter);
    filed_names_.push_back(held->counter);
  }
  by_key_.erase(filed_names_.emplace_back(held->user.key()));
  users_.erase(held);
}

bool Journal::holds(const std::string& name) const {
  const std::scoped_lock lock{mutex_};
  return must_replay_ || names_.contains(name);
}

void Journal::complete(const JobId& id, JobRecord& record) const {
  const auto held = by_id_.find(id);
  if (held == by_id_.end()) return;
  JobRecord newer = held->second.row.record;
  newer.description = std::move(record.description);
  newer.state = std::move(record.state);
  newer.bookmark = record.bookmark;
  record = std::move(newer);
}

void Journal::complete(const Read& read, Page& page) const {
  const HeldUser* held = find(read.user.key());
  if (held == nullptr) return;
  const auto is_wanted = [&](const JobId& job) { return !read.job || *read.job == job; };
  page.log.head = held->log.head.seq;
  for (const JobRow* job : held->jobs) {
    auto progress = is_wanted(job->id) ? job->progress() : std::nullopt;
    if (!progress) continue;
    std::erase_if(page.progress, [&](const StoredProgress& older) { return older.job == job->id; });
    page.progress.push_back(std::move(*progress));
  }

  std::size_t bytes = line_bytes(page.entries);
  for (auto entry = held->entries.begin(); read.after && !page.more && entry != held->entries.end();
       ++entry) {
    if (!is_wanted(entry->job) || entry->last().seq <= *read.after) continue;
    bytes += entry->lines.size();
    page.more = bytes > read.max_bytes && !page.entries.empty();
    if (!page.more) page.entries.push_back(*entry);
  }
}

std::int64_t Journal::unfiled(const std::string& counter) const {
  const auto found = unfiled_.find(counter);
  return found == unfiled_.end() ? 0 : found->second;
}

}  // namespace weir::sqlite

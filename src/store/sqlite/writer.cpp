#include "store/sqlite/writer.hpp"

#include <algorithm>

#include <pthread.h>

#include "platform/log/log.hpp"
#include "platform/runtime/world.hpp"
#include "rules/rate.hpp"

namespace weir::sqlite {
namespace {

constexpr Duration disk_check_gap = 20ms, report_gap = 10s, patience_with_failures = 200ms;

// A virtual machine that syncs without a pause uses up what its host allows it, and is then stopped for
// milliseconds. A wait of half of one, in which more writes join a sync, costs less.
constexpr Charge one_sync{.cost = Duration{1s} / 2000, .burst = 10ms};

// The default reserve has room for a log of the usual size and for copying it.
std::uint64_t reserve_of(const std::filesystem::space_info& disk) {
  return std::min<std::uint64_t>(128 << 20, disk.capacity / 8);
}

}  // namespace

Writer::Writer(Connection db, const SqliteOptions& options, OperationQueue& queue, Journal& journal,
               std::function<void()> after_group)
    : options_{options},
      queue_{queue},
      journal_{journal},
      after_group_{std::move(after_group)},
      db_{std::move(db)},
      checkpointer_{options.path, db_} {
  // NORMAL can lose the newest commits in a power cut, but unlike OFF it cannot corrupt the file.
  db_.run_script(options.sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  // Debian's SQLite would otherwise write zeros over every page that erasing frees.
  db_.run_script("PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -3072");
  queue_.open();
  thread_ = std::jthread{[this] { serve(); }};
}

void Writer::serve() {
  pthread_setname_np(pthread_self(), "sqlite-write");
  for (Group group = queue_.take(); !group.empty(); group = queue_.take()) {
    std::size_t bytes = 0;
    for (const Operation* operation : group) bytes += operation->work.bytes;
    write(group);
    after_group_();
    queue_.finish(group);
    if (journal_.wants_a_lull()) file_in_a_lull();
    checkpointer_.keep_up(bytes);
    if (options_.sync) pace_syncs();
  }
  file_journal();
}

// With sync on, filing alone would cost another sync, so it waits for a write.
void Writer::file_in_a_lull() {
  if (options_.sync || steady_now() < no_lull_filing_until_) return;
  std::this_thread::yield();  // To a loop on the same core, which has the group's answers to send.
  if (!queue_.is_empty()) return;
  Operation operation{queue_, {.run = std::bind_front(&Journal::use_lull, &journal_)}};
  const auto error = transact(Group{&operation});
  if (!error) return;
  report(error);
  // Another try would meet the same lock, and hold up what does not need it.
  no_lull_filing_until_ = steady_now() + report_gap;
}

void Writer::pace_syncs() {
  const Time now{std::chrono::duration_cast<Duration>(steady_now().time_since_epoch())};
  const Verdict verdict = charge(syncs_paid_until_, one_sync, now);
  syncs_paid_until_ = verdict.paid_until;
  std::this_thread::sleep_for(verdict.wait);
}

// It spares the next start a replay. A failure loses nothing.
void Writer::file_journal() {
  const auto file_all = [&](Connection& db) {
    while (journal_.file_older(db, Time::max())) continue;
  };
  Operation operation{queue_, {.run = file_all}};
  if (const auto error = transact(Group{&operation})) report(error);
}

void Writer::write(Group group) {
  if (const auto refusal = shortage()) {
    report(refusal);
    for (Operation* operation : group) {
      if (!operation->work.essential) operation->error = refusal;
    }
    std::erase_if(group, [](const Operation* operation) { return operation->error != nullptr; });
  }
  if (group.empty()) return;

  // A savepoint for each operation would cost every write a copy of its pages. Guards refuse before they
  // write, so failures are rare, and then each operation gets a transaction of its own.
  const bool spare_tables =
      std::ranges::all_of(group, [](const Operation* each) { return each->work.spares_tables; });
  const auto error = spare_tables ? transact(group, "begin_reading") : transact(group);
  if (!error) return;
  report(error);
  checkpointer_.empty_log();
  Instant::duration wasted{};
  for (auto next = group.begin(); next != group.end(); ++next) {
    const Instant start = steady_now();
    (*next)->error = transact({next, 1});
    if ((*next)->error) wasted += steady_now() - start;
    if ((*next)->error && wasted > patience_with_failures) {
      // Each of the others would meet the same lock or full disk, and take as long over it.
      for (Operation* operation : Operations{next, group.end()}) operation->error = (*next)->error;
      return;
    }
  }
}

std::exception_ptr Writer::transact(Operations operations, Query begin) {
  try {
    Transaction transaction{db_, begin};
    journal_.begin(db_);
    for (const Operation* operation : operations) operation->work.run(db_);
    journal_.before_commit(db_);
    transaction.commit();
  } catch (...) {
    journal_.after_rollback();
    return current_store_error();
  }
  journal_.after_commit();
  for (const Operation* operation : operations) {
    if (operation->work.committed) operation->work.committed();
  }
  return nullptr;
}

std::exception_ptr Writer::shortage() try {
  if (checkpointer_.log_is_full()) {
    throw store_problem("store_busy",
                        "a long read, such as a backup, has filled the database's write-ahead log");
  }
  if (disk_is_low()) throw store_problem("store_full", "the disk that holds the database is nearly full");
  return nullptr;
} catch (...) {
  return current_store_error();
}

bool Writer::disk_is_low() {
  const Instant now = steady_now();
  if (now - disk_checked_ < disk_check_gap) return disk_was_low_;
  disk_checked_ = now;

  std::error_code unknown;  // Then every figure is the largest possible, and the write itself will tell.
  const auto disk = std::filesystem::space(options_.path, unknown);
  const std::uint64_t reserve = options_.disk_reserve.value_or(reserve_of(disk));
  // Erasing frees pages inside the file, not on the disk.
  disk_was_low_ =
      disk.available < reserve && disk.available + *db_.value<std::uint64_t>("reusable_bytes") < reserve;
  return disk_was_low_;
}

void Writer::report(const std::exception_ptr& error) {
  if (steady_now() - last_report_ < report_gap) return;
  last_report_ = steady_now();
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    log::error("writes to the database are failing",
               json::Writer{}.add("path", options_.path.string()).add("cause", cause.what()));
  }
}

}  // namespace weir::sqlite

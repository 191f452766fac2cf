#include "store/sqlite/journal.hpp"

#include <random>
#include <thread>

#include <gtest/gtest.h>

#include "store/contract/harness.hpp"
#include "store/sqlite/test_engine.hpp"

namespace weir::contract {
namespace {

namespace fs = std::filesystem;

class SqliteJournal : public testing::Test, public Harness {
 protected:
  SqliteJournal() { start(std::make_unique<sqlite::TestEngine>()); }

  sqlite::TestEngine& files() { return static_cast<sqlite::TestEngine&>(*engine); }
  const fs::path& path() { return files().options.path; }
  fs::path file_path() { return sqlite::JournalFile::path_for(path()); }

  // The database's tables as they stand, without the journal's file.
  fs::path copy_database() {
    fs::path copy = files().folder / random_token(8);
    sqlite::Connection{path()}.run("copy_database", copy.string());
    return copy;
  }

  fs::path copy_file() {
    fs::path copy = files().folder / random_token(8);
    fs::copy_file(file_path(), copy);
    return copy;
  }

  void start_from(const fs::path& database, const fs::path& file) {
    close();
    fs::rename(database, path());
    fs::rename(file, file_path());
    open();
  }

  void crash() { start_from(copy_database(), copy_file()); }

  void restore_backup() {
    fs::remove(files().backup);
    engine->snapshot();
    close();
    engine->roll_back();
    open();
  }

  std::size_t journal_bytes() {
    std::size_t bytes = bytes_in_table();
    for (const auto& [position, row] : sqlite::JournalFile::read(path())) bytes += row.size();
    return bytes;
  }

  std::size_t bytes_in_table() {
    sqlite::Connection db{path()};
    std::size_t bytes = 0;
    sqlite::Rows rows = db.query("journal_rows");
    std::int64_t position = 0;
    for (std::string row; rows.next(position, row);) bytes += row.size();
    return bytes;
  }

  std::int64_t filed_entries() {
    sqlite::Connection db{path()};
    std::int64_t rows = 0;
    const auto count = [](void* total, int, char**, char**) {
      ++*static_cast<std::int64_t*>(total);
      return 0;
    };
    sqlite3_exec(db.handle(), "SELECT 1 FROM entries", count, &rows, nullptr);
    return rows;
  }

  Task<ReportVerdict> add_line(const Job& job, std::string line) {
    Append append = append_of(job, {entry_of(job.id, line)});
    append.bytes = line.size();
    return append_report(*store, std::move(append));
  }

  void expect_ten_users_filed_in_steps(std::int64_t most_at_once) {
    std::vector<Job> jobs;
    while (jobs.size() < 10)
      jobs.push_back(report(add_running({.name = std::to_string(jobs.size())}), "first"));
    for (const Job& job : jobs) report(job, "held");
    const Time began = now;
    now += 1s;
    const Job busy = report(add_running(zoe), "first");
    const std::int64_t before = filed_entries();

    std::vector<std::int64_t> filed{0};
    for (; now < began + sqlite::Journal::max_age; now += 50ms) {
      run(add_line(busy, "x"));
      filed.push_back(filed_entries() - before);
      ASSERT_LE(filed.back() - filed[filed.size() - 2], most_at_once);
      ASSERT_TRUE(filed.back() == 0 || now > began + sqlite::Journal::max_age / 2);
    }
    EXPECT_GE(filed.back(), 5);
  }

  template <typename First, typename Second>
  static Task<> in_one_turn(Task<First> first, Task<Second> second) {
    Outcome<First> one;
    Outcome<Second> other;
    std::vector<Task<>> both;
    both.push_back(one.capture(std::move(first)));
    both.push_back(other.capture(std::move(second)));
    co_await all(std::move(both));
    one.take();
    other.take();
  }

  static std::string text_of(const Page& page) {
    std::string text;
    for (const Entry& entry : page.entries) text += entry.lines;
    return text;
  }
};

TEST_F(SqliteJournal, WhateverComesBetweenAppendsTheStoreShowsThemAll) {
  std::mt19937 random{7480};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run each time.
  std::vector<Job> jobs{add_running(ann), add_running(ann), add_running(bob), add_running(zoe)};
  std::map<std::string, std::string> written;  // By job, and by user's name.
  for (int step = 0; step < 1500; ++step) {
    Job& job = jobs[random() % jobs.size()];
    const std::string line = std::to_string(step) + std::string(random() % 50 == 0 ? 9000 : 10, '\n');
    Append append = append_of(job, {entry_of(job.id, line)});
    append.bytes = line.size();
    append.batch = random() % 10 == 0 ? 1 : reload(job).activity.batch + 1;
    append.charge = {.cost = 1ms, .burst = 1h};
    if (random() % 3 == 0) append.progress = std::to_string(step);
    if (run(append_report(*store, append)).result == ReportResult::stored) {
      written[job.id] += line;
      written[job.user.name] += line;
    }

    now += 100ms;
    const Job before = reload(job);
    const auto page = read(job.user);
    const auto event = random() % 60;
    if (event == 0) crash();
    if (event == 1) run(store->sweep(now + sqlite::Journal::max_age - 1s));
    if (event == 2) add(new_job(job.user));
    if (event == 3) restore_backup();
    if (event > 5) continue;

    ASSERT_EQ(reload(job), before) << "step " << step;
    ASSERT_EQ(read(job.user).log, page.log);
    ASSERT_EQ(read(job.user).progress.size(), page.progress.size());
    ASSERT_EQ(text_of(read(job)), written[job.id]);
    ASSERT_EQ(text_of(read(job.user)), written[job.user.name]);
    ASSERT_EQ(count(ann, counter::bytes_of_owner(ann)), written["ann"].size() + written["bob"].size());
  }
}

TEST_F(SqliteJournal, ASweepFilesWhatHasGrownOldAndAnErasedJobLeavesWithIt) {
  const Job job = report(report(add_running(ann), "first"), "held"), other = add_running(zoe);
  report(report(other, "first"), "secret");
  purge(mark_erasing(reload(other)));
  run(store->sweep(now));
  EXPECT_GT(journal_bytes(), 0U);
  run(store->sweep(now + sqlite::Journal::max_age + 1ms));
  EXPECT_EQ(journal_bytes(), 0U);
  EXPECT_EQ(text_of(read(job)), "firstheld");
}

TEST_F(SqliteJournal, UsersWhoBeganTogetherAreFiledOneAtATimeBeforeTheyGrowOld) {
  files().options.sync = true;
  reopen();
  expect_ten_users_filed_in_steps(1);
}

TEST_F(SqliteJournal, WithoutSyncTheyAreFiledAFewInEachLull) { expect_ten_users_filed_in_steps(4); }

TEST_F(SqliteJournal, AUserIsFiledInALullBeforeAWriteWouldHaveToWaitForIt) {
  const Job job = report(add_running(ann), "first");
  const std::int64_t before = filed_entries();
  run(add_line(job, "a"));
  now += 2 * sqlite::Journal::max_age / 3;
  run(add_line(job, "b"));
  ASSERT_TRUE(eventually([&] { return filed_entries() > before; }));

  run(add_line(job, "c"));
  EXPECT_EQ(text_of(read(job)), "firstabc");
  crash();
  EXPECT_EQ(text_of(read(job)), "firstabc");
  EXPECT_EQ(count(ann, counter::bytes_of_owner(ann)), 8);
}

TEST_F(SqliteJournal, FilingInALullIsNotTriedAgainAtOnceAfterItMeetsALock) {
  const Job job = report(add_running(ann), "first");
  run(add_line(job, "a"));
  const std::int64_t before = filed_entries();
  now += 2 * sqlite::Journal::max_age / 3;
  sqlite::Connection other{path()};
  other.run("begin_writing");
  run(add_line(job, "b"));
  for (int lull = 0; lull < 5; ++lull) {
    std::this_thread::sleep_for(100ms);
    EXPECT_EQ(text_of(read(job)), "firstab");
  }

  other.run("commit");
  run(add_line(job, "c"));
  std::this_thread::sleep_for(100ms);
  EXPECT_EQ(text_of(read(job)), "firstabc");
  EXPECT_EQ(filed_entries(), before);
}

TEST_F(SqliteJournal, OneQuietUserDoesNotLetItGrow) {
  const Job quiet = report(report(add_running(ann), "first"), "held"), busy = add_running(zoe);
  for (std::size_t bytes = 0; bytes < 2 * sqlite::Journal::max_bytes; bytes += 100 * 4000) {
    std::vector<Task<ReportVerdict>> group;
    while (group.size() < 100) group.push_back(add_line(busy, std::string(4000, 'x')));
    run(all(std::move(group)));
    ASSERT_LE(journal_bytes(), sqlite::Journal::max_bytes);
    ASSERT_LE(fs::file_size(file_path()), 2 * sqlite::JournalFile::half_bytes);
  }
  EXPECT_EQ(text_of(read(quiet)), "firstheld");
}

TEST_F(SqliteJournal, SmallReportsAloneWriteNothingToTheDatabase) {
  const Job job = report(add_running(ann), "first");
  const fs::path log = sqlite::path_beside(path(), "-wal");
  const auto log_bytes = fs::file_size(log);
  for (int count = 0; count < 100; ++count) run(add_line(job, "x"));
  EXPECT_EQ(fs::file_size(log), log_bytes);
  crash();
  EXPECT_EQ(text_of(read(job)), "first" + std::string(100, 'x'));
}

TEST_F(SqliteJournal, RowsInTheFileAndInTheTableAreReplayedInTheirOrder) {
  const Job job = report(add_running(ann), "first");
  std::string written = "first";
  for (int count = 0; count < 5; ++count) {
    run(add_line(job, "alone"));
    run(in_one_turn(add_line(job, "beside"), send(change_of(std::nullopt, new_job(zoe)))));
    written += "alonebeside";
  }
  EXPECT_GT(bytes_in_table(), 0U);
  EXPECT_GT(journal_bytes(), bytes_in_table());
  crash();
  EXPECT_EQ(text_of(read(job)), written);
}

// As after a power cut without sync, or a restore that has left the file in its place.
TEST_F(SqliteJournal, AFileThatIsAheadOfTheDatabaseGivesNoEventAnothersId) {
  const Job first = report(add_running(ann), "a"), second = report(add_running(ann), "b");
  const Job elsewhere = report(add_running(zoe), "c");
  run(store->sweep(now + 1h));
  const fs::path older = copy_database();
  run(add_line(first, std::string(2 * sqlite::Journal::max_record_bytes, 'x')));
  run(add_line(second, "after what is lost"));
  run(add_line(elsewhere, "kept"));

  start_from(older, copy_file());
  EXPECT_EQ(text_of(read(ann)), "ab");
  EXPECT_EQ(text_of(read(zoe)), "ckept");
}

TEST_F(SqliteJournal, ARecordThatFollowsALostWriteDoesNotFitAfterAnother) {
  const Job job = report(add_running(ann), "first");
  const std::array others{report(add_running(bob), "first"), report(add_running(zoe), "first")};
  run(store->sweep(now + 1h));
  const fs::path older = copy_database();
  const auto set_progress = [&](std::string progress) {
    now += 1ms;
    Append append = append_of(job, {});
    append.progress = std::move(progress);
    run(append_report(*store, std::move(append)));
  };
  const std::string too_large_to_hold(2 * sqlite::Journal::max_record_bytes, 'x');
  for (const Job& other : others) run(add_line(other, "keeps the file from being released"));
  set_progress(too_large_to_hold);
  set_progress("lost");

  start_from(older, copy_file());
  set_progress(too_large_to_hold);
  set_progress("acknowledged");
  crash();
  EXPECT_EQ(reload(job).activity.progress, "acknowledged");
}

TEST_F(SqliteJournal, AFileThatIsBehindTheDatabaseAddsNothingTwice) {
  const Job job = report(report(add_running(ann), "first"), "held");
  const fs::path older = copy_file();
  run(store->sweep(now + 1h));
  start_from(copy_database(), older);
  EXPECT_EQ(text_of(read(report(job, "next"))), "firstheldnext");
  crash();
  EXPECT_EQ(text_of(read(job)), "firstheldnext");
}

TEST_F(SqliteJournal, TheFileIsTheOwnersAndGoesAtACleanStop) {
  const Job job = report(report(add_running(ann), "first"), "held");
  EXPECT_EQ(fs::status(file_path()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  close();
  EXPECT_FALSE(fs::exists(file_path()));
  open();
  EXPECT_EQ(text_of(read(job)), "firstheld");
}

TEST_F(SqliteJournal, AFailedTransactionTakesBackWhatItHeldAndWhatItFiled) {
  const Job job = report(report(add_running(ann), "first"), "held");
  std::vector<Task<ReportVerdict>> group;
  group.push_back(add_line(job, "once"));
  group.push_back(append_report(*store, append_of(job, {entry_of(job.id, "no events", 0)})));
  EXPECT_THROW(run(settle(std::move(group))).back().take(), std::logic_error);
  EXPECT_EQ(text_of(read(job)), "firstheldonce");
  crash();
  EXPECT_EQ(text_of(read(job)), "firstheldonce");
  EXPECT_EQ(reload(job).extent.head.seq, 3U);
}

}  // namespace
}  // namespace weir::contract

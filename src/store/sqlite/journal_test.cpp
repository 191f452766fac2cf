#include "store/sqlite/journal.hpp"

#include <random>

#include <gtest/gtest.h>

#include "store/contract/harness.hpp"
#include "store/sqlite/test_engine.hpp"

namespace weir::contract {
namespace {

class SqliteJournal : public testing::Test, public Harness {
 protected:
  SqliteJournal() { start(std::make_unique<sqlite::TestEngine>()); }

  // A backup has the journal as it stands, so opening one is like starting after a crash.
  void crash() {
    std::filesystem::remove(static_cast<sqlite::TestEngine&>(*engine).backup);
    engine->snapshot();
    close();
    engine->roll_back();
    open();
  }

  std::size_t journal_bytes() {
    sqlite::Connection db{static_cast<sqlite::TestEngine&>(*engine).options.path};
    std::size_t bytes = 0;
    sqlite::Rows rows = db.query("journal_rows");
    std::int64_t position = 0;
    for (std::string row; rows.next(position, row);) bytes += row.size();
    return bytes;
  }

  std::int64_t filed_entries() {
    sqlite::Connection db{static_cast<sqlite::TestEngine&>(*engine).options.path};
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
    ASSERT_LE(filed.back() - filed[filed.size() - 2], 1);
    ASSERT_TRUE(filed.back() == 0 || now > began + sqlite::Journal::max_age / 2);
  }
  EXPECT_GE(filed.back(), 5);
}

TEST_F(SqliteJournal, OneQuietUserDoesNotLetItGrow) {
  const Job quiet = report(report(add_running(ann), "first"), "held"), busy = add_running(zoe);
  for (std::size_t bytes = 0; bytes < 2 * sqlite::Journal::max_bytes; bytes += 100 * 4000) {
    std::vector<Task<ReportVerdict>> group;
    while (group.size() < 100) group.push_back(add_line(busy, std::string(4000, 'x')));
    run(all(std::move(group)));
    ASSERT_LE(journal_bytes(), sqlite::Journal::max_bytes);
  }
  EXPECT_EQ(text_of(read(quiet)), "firstheld");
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

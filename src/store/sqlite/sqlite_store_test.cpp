#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "platform/runtime/system_loop.hpp"
#include "store/contract/comparison.hpp"
#include "store/contract/contract.hpp"
#include "store/sqlite/connection.hpp"
#include "store/sqlite/test_engine.hpp"

namespace weir::contract {

INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract,
                         testing::Values(EngineKind{"File",
                                                    [] { return std::make_unique<sqlite::TestEngine>(); }}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Sqlite, StoreComparison,
                         testing::Values(EngineKind{"File",
                                                    [] { return std::make_unique<sqlite::TestEngine>(); }}),
                         testing::PrintToStringParamName());

namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class SqliteStore : public testing::Test, public Harness {
 protected:
  SqliteStore() { start(std::make_unique<sqlite::TestEngine>()); }

  sqlite::TestEngine& files() { return static_cast<sqlite::TestEngine&>(*engine); }
  const fs::path& path() { return files().options.path; }
  fs::path log_path() { return path().string() + "-wal"; }

  std::string opening_error() {
    return error_of([&] { run(engine->make_store()->open({})); });
  }
  std::string backup_error(const fs::path& database, const fs::path& target) {
    return error_of([&] { backup_sqlite(database, target); });
  }
  template <typename T>
  std::string problem_of(Task<T> task) {
    try {
      run(std::move(task));
    } catch (const Problem& problem) {
      return problem.code;
    }
    return "none";
  }
  Append megabyte_for(const Job& job) {
    return append_of(job, std::vector(32, entry_of(job.id, std::string(max_entry_bytes, 'x'))));
  }

 private:
  // A Problem would make a server wait and try again, so it is let through to fail the test.
  static std::string error_of(const std::function<void()>& action) {
    try {
      action();
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "none";
  }
};

std::string content_of(const fs::path& path) {
  std::ifstream in{path, std::ios::binary};
  return {std::istreambuf_iterator<char>{in}, {}};
}

// While it lives, no file of this process can grow past a size.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_{std::signal(SIGXFSZ, SIG_IGN)} {
    getrlimit(RLIMIT_FSIZE, &usual_);
    const rlimit limit{bytes, usual_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &usual_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit usual_{};
};

Task<> report_until(Store& store, Append append, const std::atomic<bool>& stop) {
  while (!stop) co_await append_report(store, append);
}

constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;

TEST_F(SqliteStore, OnlyItsOwnerCanReadTheDatabaseOrABackup) {
  add(new_job(ann));
  engine->snapshot();
  for (const fs::path& file : {path(), log_path(), files().backup}) {
    EXPECT_EQ(fs::status(file).permissions(), owner_only) << file;
  }
}

TEST_F(SqliteStore, ANewerFormatIsRefusedByName) {
  close();
  sqlite::Connection{path()}.run_script("PRAGMA user_version = 3");
  EXPECT_THAT(opening_error(), testing::AllOf(HasSubstr(path()), HasSubstr("format 3, from a newer Weir")));
}

TEST_F(SqliteStore, AnotherProgramsDatabaseIsRefusedAndLeftAsItWas) {
  close();
  fs::resize_file(path(), 0);
  sqlite::Connection{path()}.run_script("CREATE TABLE recipes (name)");
  const std::string before = content_of(path());
  EXPECT_THAT(opening_error(), HasSubstr("another program's database"));
  EXPECT_THAT(backup_error(path(), files().backup), HasSubstr("another program's database"));
  EXPECT_EQ(content_of(path()), before);
}

TEST_F(SqliteStore, WhatIsNoDatabaseIsRefusedWithItsCause) {
  close();
  fs::resize_file(path(), 6000);
  EXPECT_THAT(opening_error(), HasSubstr("malformed; check the path, or restore a backup"));
  std::ofstream{path()} << "Dear diary,\n";
  EXPECT_THAT(opening_error(), HasSubstr("not a database"));
  EXPECT_EQ(content_of(path()), "Dear diary,\n");
  files().options.path = files().folder;
  EXPECT_THAT(opening_error(), HasSubstr("it is a folder"));
}

TEST_F(SqliteStore, ASecondServerIsRefusedByAnyPathUntilTheFirstCloses) {
  EXPECT_THAT(opening_error(), HasSubstr("another Weir server is using it"));
  fs::create_symlink(path(), files().folder / "link.db");
  files().options.path = files().folder / "link.db";
  EXPECT_THAT(opening_error(), HasSubstr("another Weir server is using it"));

  const Job job = add(new_job(ann));
  reopen();
  EXPECT_EQ(reload(job), job);
}

TEST_F(SqliteStore, ALockHeldByAnotherProgramMakesWritesBusyUntilItIsGone) {
  const Job job = add_running(ann);
  {
    sqlite::Connection shell{path()};
    const sqlite::Transaction held{shell, "begin_writing"};
    EXPECT_EQ(problem_of(append_report(*store, megabyte_for(job))), "store_busy");
    EXPECT_EQ(reload(job), job);
    // A heartbeat needs only the journal's file.
    EXPECT_EQ(problem_of(append_report(*store, append_of(job))), "none");
    EXPECT_EQ(reload(job).activity.reports, job.activity.reports + 1);
  }
  EXPECT_EQ(problem_of(append_report(*store, megabyte_for(job))), "none");
}

TEST_F(SqliteStore, ALogForgetsItsOldestEpochs) {
  const Job job = report(add_running(ann), "first");
  for (std::size_t opening = 0; opening < max_epochs; ++opening) {
    reopen();
    report(job, "later");
  }
  const LogBounds log = read(ann).log;
  EXPECT_EQ(log.epochs.size(), max_epochs);
  EXPECT_EQ(log.epochs.front().start, 1U);
  EXPECT_TRUE(locate(job.extent.head, log).lost);
}

TEST_F(SqliteStore, ABackupTakenUnderWritesIsWholeAndGivesLaterCursorsAGap) {
  const Job job = report(add_running(ann), "line");
  std::atomic<bool> stop = false;
  Append append = append_of(job, {entry_of(job.id, "line")});
  append.bytes = 4;
  std::jthread writing{[&] { SystemLoop{}.run(report_until(*store, append, stop)); }};
  EXPECT_TRUE(eventually([&] { return reload(job).activity.reports > 20; }));
  EXPECT_EQ(backup_error(path(), files().backup), "none");
  stop = true;
  writing.join();
  const Cursor later = report(job, "lost").extent.head;

  close();
  engine->roll_back();
  open();
  const Job restored = reload(job);
  EXPECT_GT(restored.activity.reports, 20U);
  EXPECT_EQ(fmt::to_string(fmt::join(lines_of(read(job)), "")).size(), 4 * restored.activity.reports);
  EXPECT_EQ(count(ann, counter::bytes_of_owner(ann)), 4 * restored.activity.reports);

  report(job, "new", 1'000'000);
  const Position position = locate(later, read(ann).log);
  EXPECT_TRUE(position.lost);
  EXPECT_EQ(position.cursor, restored.extent.head);
}

TEST_F(SqliteStore, AFailedBackupOverwritesNothingAndLeavesNothing) {
  run(append_report(*store, megabyte_for(add_running(ann))));
  const fs::path folder = files().folder / "backups", taken = folder / "taken.db";
  fs::create_directory(folder);
  std::ofstream{taken} << "precious";

  EXPECT_THAT(backup_error(path(), taken), HasSubstr("exists already"));
  EXPECT_THAT(backup_error(folder / "absent.db", folder / "new.db"), HasSubstr("no such database"));
  EXPECT_THAT(backup_error(path(), folder / "absent" / "new.db"), HasSubstr("No such file or directory"));
  {
    const FileSizeLimit limit{200'000};
    EXPECT_THAT(backup_error(path(), folder / "new.db"), HasSubstr("cannot back up"));
  }
  EXPECT_EQ(content_of(taken), "precious");
  EXPECT_EQ(std::distance(fs::directory_iterator{folder}, {}), 1);
}

TEST_F(SqliteStore, AFullDiskRefusesWritesLosesNothingAndRecovers) {
  const Job job = add_running(ann);
  run(store->watch(ann));
  std::uint64_t acknowledged = 0;
  {
    const FileSizeLimit limit{4 << 20};
    while (acknowledged < 20 * 32 && problem_of(append_report(*store, megabyte_for(job))) == "none")
      acknowledged += 32;
    EXPECT_EQ(problem_of(append_report(*store, megabyte_for(job))), "store_full");
    EXPECT_GT(acknowledged, 0U);
    EXPECT_EQ(read(ann).log.head, acknowledged);
    EXPECT_EQ(heard().changes.size(), acknowledged / 32);
    EXPECT_GT(store->pressure().errors, 0U);
  }
  report(job, "room again");
  reopen();
  EXPECT_EQ(lines_of(read(job, acknowledged)), Texts{"room again"});
  EXPECT_EQ(read(job).entries.size(), 32U);
}

TEST_F(SqliteStore, TheLastOfTheDiskIsForEssentialWrites) {
  const Job job = add_running(ann), old = mark_erasing(complete(add_running(ann)));
  files().options.disk_reserve = UINT64_MAX;
  reopen();
  EXPECT_EQ(problem_of(send(change_of(std::nullopt, new_job(ann)))), "store_full");
  Append append = append_of(job);
  EXPECT_EQ(problem_of(append_report(*store, append)), "store_full");
  append.essential = true;
  EXPECT_EQ(problem_of(append_report(*store, append)), "none");
  EXPECT_EQ(problem_of(purge_job(*store, old)), "none");
  EXPECT_EQ(problem_of(store->charge_rate("requests", {.cost = 1s}, now)), "none");
}

TEST_F(SqliteStore, AWriteThatFailsHalfwayLeavesNothingAndSparesItsGroup) {
  const Job job = add_running(ann);
  run(store->watch(ann));
  std::vector<Task<ReportVerdict>> group;
  group.push_back(append_report(*store, append_of(job, {entry_of(job.id, "before")})));
  group.push_back(
      append_report(*store, append_of(job, {entry_of(job.id, "half"), entry_of(job.id, "no events", 0)})));
  group.push_back(append_report(*store, append_of(job, {entry_of(job.id, "after")})));
  auto outcomes = run(settle(std::move(group)));

  EXPECT_EQ(outcomes[0].take().result, ReportResult::stored);
  EXPECT_THROW(outcomes[1].take(), std::logic_error);
  EXPECT_EQ(outcomes[2].take().result, ReportResult::stored);
  EXPECT_EQ(lines_of(read(job)), (Texts{"before", "after"}));
  EXPECT_EQ(heard().changes.size(), 2U);
}

TEST_F(SqliteStore, TheLogStaysShortAndErasedSpaceIsUsedAgain) {
  constexpr std::uintmax_t megabytes = 20;
  for (int round = 0; round < 8; ++round) {
    const Job job = add_running(ann);
    for (std::uintmax_t index = 0; index < megabytes; ++index) {
      run(append_report(*store, megabyte_for(job)));
      ASSERT_LT(fs::file_size(log_path()), 70U << 20);
    }
    purge(mark_erasing(reload(job)));
  }
  close();
  EXPECT_LT(fs::file_size(path()), (megabytes + 4) << 20);
  EXPECT_FALSE(fs::exists(log_path()));
}

TEST_F(SqliteStore, EveryStatementButThoseThatReadAllSeeksAnIndex) {
  const Texts whole_reads{"all_documents", "format_1_jobs",  "identify", "journal_rows",
                          "last_turn",     "reusable_bytes", "totals"};
  sqlite::Connection db{path()};
  std::size_t searches = 0;
  for (std::string_view rest : sqlite::query_files) {
    while (!trim(rest).empty()) {
      const std::string statement{trim(take_until(rest, ';'))};
      std::string_view body = std::string_view{statement}.substr(sqlite::query_heading.size());
      const std::string_view name = take_until(body, '\n');
      const bool moves_whole_store = name.starts_with("every_") || name == "erase_other_documents";
      if (moves_whole_store || std::ranges::count(whole_reads, name) > 0) continue;

      std::string plan;
      const auto add_step = [](void* steps, int, char** columns, char**) {
        *static_cast<std::string*>(steps) += columns[3];
        return 0;
      };
      const std::string explain = "EXPLAIN QUERY PLAN " + statement;
      ASSERT_EQ(sqlite3_exec(db.handle(), explain.c_str(), add_step, &plan, nullptr), SQLITE_OK) << statement;
      EXPECT_THAT(plan, testing::Not(testing::ContainsRegex("SCAN|TEMP B-TREE|AUTOMATIC"))) << statement;
      if (plan.starts_with("SEARCH")) ++searches;
    }
  }
  EXPECT_GT(searches, 0U);
}

}  // namespace
}  // namespace weir::contract

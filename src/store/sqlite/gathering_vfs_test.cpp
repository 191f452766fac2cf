#include <fstream>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "store/sqlite/connection.hpp"
#include "store/sqlite/test_engine.hpp"

namespace weir::sqlite {
namespace {

std::filesystem::path empty_file(const std::filesystem::path& path) {
  const std::ofstream file{path};
  return path;
}

std::string answer(Connection& db, const char* query) {
  std::string text;
  const auto keep = [](void* kept, int, char** values, char**) {
    *static_cast<std::string*>(kept) = *values;
    return SQLITE_OK;
  };
  if (sqlite3_exec(db.handle(), query, keep, &text, nullptr) != SQLITE_OK) throw Error{db.handle()};
  return text;
}

std::int64_t system_calls_that_wrote() {
  std::ifstream counts{"/proc/thread-self/io"};
  std::int64_t count = 0;
  for (std::string name; counts >> name >> count && name != "syscw:";) continue;
  return count;
}

class GatheringVfs : public testing::Test {
 protected:
  GatheringVfs() {
    writer.run_script(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0;"
        "CREATE TABLE texts (number INTEGER PRIMARY KEY, text TEXT)");
  }

  static void put(Connection& db, std::size_t number, std::size_t bytes, char letter) {
    db.run_script(fmt::format("REPLACE INTO texts VALUES ({}, '{}')", number, std::string(bytes, letter)));
  }
  static std::string content(Connection& db) {
    return answer(db, "SELECT ifnull(group_concat(number || text), '') FROM texts");
  }

  const TestEngine place;
  const std::filesystem::path path = empty_file(place.folder / "test.db");
  Connection writer{path};
};

TEST_F(GatheringVfs, AHundredPagesTakeAFewWrites) {
  Transaction transaction{writer, "begin_writing"};
  put(writer, 1, 100 * 4096, 'a');
  const std::int64_t before = system_calls_that_wrote();
  transaction.commit();
  const std::int64_t calls = system_calls_that_wrote() - before;
  EXPECT_GE(calls, 7);
  EXPECT_LE(calls, 9);
}

TEST_F(GatheringVfs, FramesThatWereRolledBackNeverOverwriteTheCommitOfAnother) {
  Transaction{writer, "begin_writing"}.commit();
  // With the log empty, the rollback has no cause to read it, which would bring out what is held.
  writer.run_script("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA cache_size = 5; BEGIN");
  put(writer, 1, 60'000, 'a');
  writer.run_script("ROLLBACK");
  std::jthread{[&] {
    Connection other{path};
    put(other, 1, 60'000, 'b');
  }}.join();
  EXPECT_TRUE(content(writer) == '1' + std::string(60'000, 'b'));
}

// A small cache makes SQLite spill frames before the commit, write some of them again, and then mend their
// sums.
TEST_F(GatheringVfs, OthersSeeEachCommitAtOnceAndSoWouldARestartAfterACrash) {
  std::mt19937 random{1};
  Connection other{path};
  for (int round = 0; round < 60; ++round) {
    writer.run_script(fmt::format("PRAGMA cache_size = {}", random() % 2 == 0 ? 5 : 1000));
    {
      Transaction transaction{writer, "begin_writing"};
      for (auto left = random() % 6; left > 0; --left)
        put(writer, random() % 4, random() % 80'000, static_cast<char>('a' + random() % 26));
      if (random() % 4 > 0) transaction.commit();
    }
    if (random() % 2 == 0) put(other, random() % 4, random() % 80'000, 'O');
    if (random() % 10 == 0) writer.run_script("PRAGMA wal_checkpoint(RESTART)");
    ASSERT_TRUE(content(other) == content(writer)) << round;

    const std::string copy = place.folder / fmt::format("{}.db", round);
    for (const char* suffix : {"", "-wal"}) std::filesystem::copy_file(path.string() + suffix, copy + suffix);
    Connection recovered{copy};
    ASSERT_TRUE(content(recovered) == content(writer)) << round;
    ASSERT_EQ(answer(recovered, "PRAGMA integrity_check"), "ok");
  }
}

}  // namespace
}  // namespace weir::sqlite

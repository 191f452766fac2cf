#include "store/sqlite/journal_file.hpp"

#include <random>

#include <fcntl.h>
#include <gtest/gtest.h>

#include "store/sqlite/test_engine.hpp"

namespace weir::sqlite {
namespace {

class SqliteJournalFile : public testing::Test {
 protected:
  [[nodiscard]] std::string content() const {
    return File{JournalFile::path_for(database), O_RDONLY}.read_at(0, 2 * JournalFile::half_bytes);
  }

  void replace_content(std::string_view bytes) const {
    ASSERT_TRUE(File(JournalFile::path_for(database), O_WRONLY | O_TRUNC).try_write_at(0, bytes, {}));
  }

  const TestEngine place;
  const std::filesystem::path database = place.folder / "weir.db";
  JournalFile file{database, false};
};

TEST_F(SqliteJournalFile, DamageAnywhereKeepsJustTheRowsBeforeIt) {
  std::map<std::size_t, JournalRows> whole_until{{0, {}}};
  JournalRows rows;
  for (std::int64_t position = 1; position <= 3; ++position) {
    rows[position] = "row " + std::to_string(position);
    ASSERT_TRUE(file.append(position, rows[position], 0));
    whole_until[content().size()] = rows;
  }
  const std::string whole = content();
  ASSERT_EQ(JournalFile::read(database), rows);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const JournalRows& before = std::prev(whole_until.upper_bound(at))->second;
    replace_content(whole.substr(0, at));
    ASSERT_EQ(JournalFile::read(database), before) << "cut at " << at;
    replace_content(whole.substr(0, at) + static_cast<char>(whole[at] ^ 1) + whole.substr(at + 1));
    ASSERT_EQ(JournalFile::read(database), before) << "changed at " << at;
  }
}

TEST_F(SqliteJournalFile, AnEventThatLooksLikeARowIsNotTakenForOne) {
  ASSERT_TRUE(file.append(9, "forged", 0));
  const std::string forged = content();
  file.release_through(9);
  ASSERT_TRUE(file.append(1, "four" + forged, 0));
  file.release_through(1);
  ASSERT_TRUE(file.append(2, "real", 1));
  ASSERT_TRUE(content().ends_with("real" + forged));
  EXPECT_EQ(JournalFile::read(database), (JournalRows{{2, "real"}}));
}

TEST_F(SqliteJournalFile, NoRowIsWrittenOverBeforeItsReleaseOrKeptLongAfter) {
  std::mt19937 random{2291};           // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run each time.
  JournalFile synced{database, true};  // With sync it also writes ahead of its rows.
  JournalRows unfiled;
  std::int64_t filed = 0;
  std::size_t stored = 0, refused = 0;
  for (std::int64_t position = 1; position <= 150; ++position) {
    const std::string row(1 + random() % (2 << 20), static_cast<char>(position));
    const bool is_stored = synced.append(position, row, filed);
    if (is_stored) unfiled[position] = row;
    ++(is_stored ? stored : refused);
    if (random() % 12 == 0) {
      filed = std::max<std::int64_t>(filed, position - static_cast<std::int64_t>(random() % 6));
      unfiled.erase(unfiled.begin(), unfiled.upper_bound(filed));
      synced.release_through(filed);
    }
    if (random() % 5 != 0) continue;
    JournalRows found = random() % 3 == 0 ? synced.recover() : JournalFile::read(database);
    found.erase(found.begin(), found.upper_bound(filed));
    ASSERT_TRUE(found == unfiled) << "at " << position;
  }
  EXPECT_GT(stored, 50U);
  EXPECT_GT(refused, 0U);
  EXPECT_LE(std::filesystem::file_size(JournalFile::path_for(database)), 2 * JournalFile::half_bytes);
  synced.release_through(150);
  EXPECT_TRUE(JournalFile::read(database).empty());
}

}  // namespace
}  // namespace weir::sqlite

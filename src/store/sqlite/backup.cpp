#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>

#include "platform/runtime/world.hpp"
#include "store/sqlite/files.hpp"
#include "store/sqlite/format.hpp"
#include "store/sqlite/journal_file.hpp"
#include "store/sqlite/sqlite_store.hpp"

namespace weir {
namespace {

// A file beside the target that takes the target's name once it is whole.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& target)
      : target_{std::filesystem::absolute(target)},
        path_{target_.string() + ".partial-" + random_token(8)},
        file_{path_, O_WRONLY | O_CREAT | O_EXCL} {}
  Draft(const Draft&) = delete;
  ~Draft() { std::remove(path_.c_str()); }

  [[nodiscard]] const std::string& path() const { return path_; }

  void publish() const {
    file_.sync();
    if (::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) != 0) {
      throw std::system_error{errno, std::generic_category()};
    }
    sqlite::File{target_.parent_path(), O_RDONLY | O_DIRECTORY}.sync();
  }

 private:
  std::filesystem::path target_;
  std::string path_;
  sqlite::File file_;
};

void add_to_journal(const std::filesystem::path& copy, const sqlite::JournalRows& rows) {
  sqlite::Connection db{copy};
  sqlite::Transaction transaction{db, "begin_writing"};
  for (const auto& [position, row] : rows) db.run("add_journal_row_unless_there", position, row);
  transaction.commit();
}

}  // namespace

void backup_sqlite(const std::filesystem::path& database, const std::filesystem::path& target) try {
  if (!std::filesystem::exists(database)) throw std::runtime_error{"there is no such database"};
  if (std::filesystem::exists(target)) throw std::runtime_error{"the target exists already"};
  sqlite::Connection db{database};
  if (sqlite::format_version(db) == 0) throw std::runtime_error{"the database is empty"};

  const Draft draft{target};
  // First, since a row that leaves the file meanwhile is then in the database.
  const auto rows = sqlite::JournalFile::read(database);
  db.run("copy_database", draft.path());
  if (!rows.empty()) add_to_journal(draft.path(), rows);
  draft.publish();
} catch (const std::runtime_error& error) {
  throw std::runtime_error{
      fmt::format("cannot back up {} to {}: {}", database.string(), target.string(), error.what())};
}

}  // namespace weir

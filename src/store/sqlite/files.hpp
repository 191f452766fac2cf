#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace weir::sqlite {

// An open file. Failures are thrown as std::system_error.
class File {
 public:
  // A file that this creates is for its owner alone.
  File(const std::filesystem::path& path, int flags);
  File(const File&) = delete;
  ~File();

  // The lock lasts as long as this object, or the process.
  [[nodiscard]] bool try_lock() const;
  void sync() const;
  [[nodiscard]] bool try_sync_data() const;
  // Fewer bytes where the file ends sooner.
  [[nodiscard]] std::string read_at(std::int64_t offset, std::int64_t most) const;
  // After a failure, a part may have been written.
  [[nodiscard]] bool try_write_at(std::int64_t offset, std::string_view first, std::string_view second) const;

 private:
  std::string name_;
  int descriptor_;
};

// The database's path with a suffix. Every path to one database leads to the same.
std::filesystem::path path_beside(const std::filesystem::path& database, std::string_view suffix);

struct InUse : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Keeps other servers off a database, and creates its file if there is none. The lock is on a file of its
// own, because closing any descriptor of the database would drop SQLite's locks.
class DatabaseLock {
 public:
  explicit DatabaseLock(const std::filesystem::path& database);

 private:
  File file_;
};

}  // namespace weir::sqlite

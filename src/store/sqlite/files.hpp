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

 private:
  std::string name_;
  int descriptor_;
};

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

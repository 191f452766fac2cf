#pragma once

#include <future>

#include "store/sqlite/connection.hpp"
#include "store/sqlite/write_back.hpp"

namespace weir::sqlite {

// Keeps the write-ahead log short. SQLite's own checkpoints would stall a commit for the whole copy, and
// never rewind the log while reads overlap. Here another thread copies the bulk, and the writer copies the
// rest and waits out the reads.
class Checkpointer {
 public:
  Checkpointer(const std::filesystem::path& path, Connection& writer);
  Checkpointer(const Checkpointer&) = delete;
  ~Checkpointer();

  // The writer calls these between transactions.
  void keep_up();
  // Gives the log's space back to a disk that is full.
  void empty_log();
  // Whether a long read, such as a backup's, has let the log reach its ceiling.
  [[nodiscard]] bool log_is_full() const;

 private:
  void copy(bool is_flood);
  void finish(int mode);

  Connection& writer_;
  Connection copier_;
  WriteBack write_back_;   // A checkpoint begins by syncing the log.
  int pages_ = 0;          // In the log.
  int due_at_;             // How many pages start the next checkpoint.
  Instant nearly_due_at_;  // When the log came near the next checkpoint.
  Instant last_try_;
  std::future<void> copying_;
};

}  // namespace weir::sqlite

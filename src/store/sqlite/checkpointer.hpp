#pragma once

#include <future>

#include "store/sqlite/checkpoint_rule.hpp"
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
  void keep_up(std::size_t new_bytes);
  // Gives the log's space back to a disk that is full.
  void empty_log();
  // Whether a long read, such as a backup's, has let the log reach its ceiling.
  [[nodiscard]] bool log_is_full() const;

 private:
  void await_pass();
  void finish(int mode);

  Connection& writer_;
  Connection copier_;
  WriteBack write_back_;              // A checkpoint begins by syncing the log.
  int pages_ = 0, copied_pages_ = 0;  // In the log.
  CheckpointRule rule_;
  Instant last_try_;
  std::future<std::optional<int>> pass_;
};

}  // namespace weir::sqlite

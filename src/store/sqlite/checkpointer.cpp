#include "store/sqlite/checkpointer.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>

#include "platform/runtime/world.hpp"

namespace weir::sqlite {
namespace {

constexpr int page_bytes = CheckpointRule::page_bytes;
constexpr int most_pages = (1 << 30) / page_bytes;
// A checkpoint that a long read defeats has held up the writer for nothing.
constexpr Duration retry_gap = 1s;
constexpr int gentle_niceness = 10;
constexpr std::int64_t frame_bytes = page_bytes + 24;  // A page in the log has a header.

struct Checkpoint {
  bool is_done = false;
  std::optional<int> copied_pages;  // Of the whole log. Nothing if it has failed, and so changed nothing.
};

Checkpoint checkpoint(Connection& db, int mode) {
  int copied = -1;
  const int result = sqlite3_wal_checkpoint_v2(db.handle(), "main", mode, nullptr, &copied);
  return {result == SQLITE_OK, copied < 0 ? std::nullopt : std::optional{copied}};
}

// SQLite syncs the database only when a checkpoint reaches the log's end, which would leave it to the writer.
std::optional<int> copy_and_sync(Connection& db, bool gently) {
  if (gently) setpriority(PRIO_PROCESS, 0, gentle_niceness);  // On Linux, of this thread alone.
  pthread_setname_np(pthread_self(), "sqlite-copy");
  const Checkpoint pass = checkpoint(db, SQLITE_CHECKPOINT_PASSIVE);
  sqlite3_file* file = nullptr;
  sqlite3_file_control(db.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
  return pass.copied_pages;
}

}  // namespace

Checkpointer::Checkpointer(const std::filesystem::path& path, Connection& writer)
    : writer_{writer},
      copier_{path},
      write_back_{sqlite3_filename_wal(sqlite3_db_filename(writer.handle(), "main"))} {
  copier_.value<std::int64_t>("read_probe");  // A connection cannot checkpoint before it has read.
  writer_.run_script(
      fmt::format("PRAGMA journal_size_limit = {}", 2 * CheckpointRule::usual_pages * page_bytes));
  const auto note_pages = [](void* pages, sqlite3*, const char*, int count) {
    *static_cast<int*>(pages) = count;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer_.handle(), note_pages, &pages_);
}

Checkpointer::~Checkpointer() { sqlite3_wal_hook(writer_.handle(), nullptr, nullptr); }

void Checkpointer::keep_up(std::size_t new_bytes) {
  using enum CheckpointRule::Step;
  write_back_.note_end(pages_ * frame_bytes);
  if (pass_.valid() && pass_.wait_for(0s) == std::future_status::ready) await_pass();
  if (log_is_full() && !pass_.valid()) return empty_log();
  const auto step = rule_.next({pages_, copied_pages_, pass_.valid()}, new_bytes, steady_now());
  if (step == restart) finish(SQLITE_CHECKPOINT_RESTART);
  if (step == gentle_pass || step == urgent_pass)
    pass_ = std::async(std::launch::async, copy_and_sync, std::ref(copier_), step == gentle_pass);
}

void Checkpointer::empty_log() {
  if (steady_now() - last_try_ < retry_gap) return;
  finish(SQLITE_CHECKPOINT_TRUNCATE);
  last_try_ = steady_now();
}

bool Checkpointer::log_is_full() const { return pages_ >= most_pages; }

void Checkpointer::await_pass() { copied_pages_ = pass_.get().value_or(copied_pages_); }

// A failure loses nothing: the pages stay in the log until a later try.
void Checkpointer::finish(int mode) {
  if (pass_.valid()) await_pass();
  const Checkpoint last = checkpoint(writer_, mode);
  copied_pages_ = last.copied_pages.value_or(copied_pages_);
  if (last.is_done) pages_ = copied_pages_ = 0;
  rule_.begin_again(pages_);
}

}  // namespace weir::sqlite

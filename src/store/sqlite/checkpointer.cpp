#include "store/sqlite/checkpointer.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>

#include "platform/runtime/world.hpp"

namespace weir::sqlite {
namespace {

constexpr int page_bytes = 4096;
constexpr int usual_pages = (32 << 20) / page_bytes;
constexpr int most_pages = (1 << 30) / page_bytes;
// A checkpoint that a long read defeats has held up the writer for nothing.
constexpr Duration retry_gap = 1s;
constexpr int copier_passes = 3, copier_niceness = 10;
// A copier that gives way to other threads would be outrun by a log that gains so many pages so quickly.
constexpr int flood_pages = usual_pages / 8;
constexpr Duration flood_span = 250ms;
constexpr std::int64_t frame_bytes = page_bytes + 24;  // A page in the log has a header.

// SQLite syncs the database only when a checkpoint reaches the log's end, which would leave it to the writer.
void copy_and_sync(Connection& db) {
  sqlite3_wal_checkpoint_v2(db.handle(), "main", SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
  sqlite3_file* file = nullptr;
  sqlite3_file_control(db.handle(), "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
}

}  // namespace

Checkpointer::Checkpointer(const std::filesystem::path& path, Connection& writer)
    : writer_{writer},
      copier_{path},
      write_back_{sqlite3_filename_wal(sqlite3_db_filename(writer.handle(), "main"))},
      due_at_{usual_pages} {
  copier_.value<std::int64_t>("read_probe");  // A connection cannot checkpoint before it has read.
  writer_.run_script(fmt::format("PRAGMA journal_size_limit = {}", 2 * usual_pages * page_bytes));
  const auto note_pages = [](void* pages, sqlite3*, const char*, int count) {
    *static_cast<int*>(pages) = count;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer_.handle(), note_pages, &pages_);
}

Checkpointer::~Checkpointer() { sqlite3_wal_hook(writer_.handle(), nullptr, nullptr); }

void Checkpointer::keep_up() {
  write_back_.note_end(pages_ * frame_bytes);
  if (copying_.valid()) {
    const bool outrun = pages_ >= due_at_ + usual_pages;
    if (outrun || copying_.wait_for(0s) == std::future_status::ready) finish(SQLITE_CHECKPOINT_RESTART);
  } else if (log_is_full()) {
    empty_log();
  } else if (pages_ >= due_at_) {
    copying_ =
        std::async(std::launch::async, &Checkpointer::copy, this, steady_now() - nearly_due_at_ < flood_span);
  } else if (pages_ < usual_pages) {
    due_at_ = usual_pages;
  }
  if (pages_ < due_at_ - flood_pages) nearly_due_at_ = steady_now();
}

void Checkpointer::copy(bool is_flood) {
  if (!is_flood) setpriority(PRIO_PROCESS, 0, copier_niceness);  // On Linux, of this thread alone.
  pthread_setname_np(pthread_self(), "sqlite-copy");
  // Each pass has only what came during the last, which leaves the writer little to stop for.
  for (int pass = 0; pass < copier_passes; ++pass) copy_and_sync(copier_);
}

void Checkpointer::empty_log() {
  if (steady_now() - last_try_ < retry_gap) return;
  finish(SQLITE_CHECKPOINT_TRUNCATE);
  last_try_ = steady_now();
}

bool Checkpointer::log_is_full() const { return pages_ >= most_pages; }

// A failure loses nothing: the pages stay in the log until a later try.
void Checkpointer::finish(int mode) {
  if (copying_.valid()) copying_.get();
  if (sqlite3_wal_checkpoint_v2(writer_.handle(), "main", mode, nullptr, nullptr) == SQLITE_OK) pages_ = 0;
  due_at_ = pages_ + usual_pages;
}

}  // namespace weir::sqlite

#include "store/sqlite/write_back.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

namespace weir::sqlite {
namespace {

constexpr std::int64_t piece_bytes = 256 * 1024;
constexpr std::int64_t stopping = -1;
constexpr int write_back_niceness = 10;

}  // namespace

WriteBack::WriteBack(const std::filesystem::path& file) : file_{::open(file.c_str(), O_RDONLY | O_CLOEXEC)} {}

WriteBack::~WriteBack() {
  pieces_ = stopping;
  pieces_.notify_one();
}

void WriteBack::note_end(std::int64_t bytes) {
  if (pieces_.exchange(bytes / piece_bytes) != bytes / piece_bytes) pieces_.notify_one();
}

// A failure only leaves more for the sync.
void WriteBack::follow() {
  setpriority(PRIO_PROCESS, 0, write_back_niceness);  // On Linux, of this thread alone.
  pthread_setname_np(pthread_self(), "sqlite-flush");
  for (std::int64_t next = 0;;) {
    pieces_.wait(next);
    const std::int64_t written = pieces_;
    if (written == stopping) return;
    if (written < next) {
      next = 0;
    } else if (written > next) {
      // In a flood this thread seldom runs, and one piece each time would leave most of them to the sync.
      ::sync_file_range(file_.get(), next * piece_bytes, (written - next) * piece_bytes,
                        SYNC_FILE_RANGE_WRITE);
      next = written;
    }
  }
}

}  // namespace weir::sqlite

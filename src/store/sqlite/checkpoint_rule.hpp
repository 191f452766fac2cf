#pragma once

#include <cstdint>

#include "platform/base/time.hpp"

namespace weir::sqlite {

// When to copy the write-ahead log into the database, and when to restart it. The writer must stop for a
// restart, and copy what is left. So passes on another thread come first, each with only what came during the
// one before.
class CheckpointRule {
 public:
  static constexpr int page_bytes = 4096;
  static constexpr int usual_pages = (32 << 20) / page_bytes;
  static constexpr int passes_before_restart = 3;
  // A log that gains so many pages so quickly would outrun passes that begin late, or give way to other
  // threads.
  static constexpr int flood_pages = usual_pages / 8;
  static constexpr Duration flood_span = 250ms;

  enum class Step : std::uint8_t { none, gentle_pass, urgent_pass, restart };

  struct Log {
    int pages = 0;
    int copied_pages = 0;  // As the last checkpoint left them. Any number will do once the log has restarted.
    bool is_in_pass = false;
  };

  // After each transaction, with about how much data that carried.
  Step next(Log log, std::size_t new_bytes, Instant now);
  // After a restart. One that a long read has defeated leaves the log as it was.
  void begin_again(int pages);

 private:
  void judge(Instant now);

  int pages_ = 0, due_at_ = usual_pages;
  int last_pass_at_ = 0, due_passes_ = 0;
  // The log is judged each time that it has gained `flood_pages`. These are since then.
  int judged_pages_ = 0;
  std::size_t new_bytes_ = 0;
  Instant judged_at_, flood_until_;
  bool is_mostly_rewrites_ = false;
};

}  // namespace weir::sqlite

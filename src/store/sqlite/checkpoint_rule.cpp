#include "store/sqlite/checkpoint_rule.hpp"

#include <utility>

namespace weir::sqlite {

CheckpointRule::Step CheckpointRule::next(Log log, std::size_t new_bytes, Instant now) {
  const auto [pages, copied_pages, is_in_pass] = log;
  if (pages < pages_) begin_again(0);  // SQLite restarts a log itself, if a pass has reached its end.
  pages_ = pages;
  new_bytes_ += new_bytes;
  if (pages - judged_pages_ >= flood_pages) judge(now);

  if (is_in_pass) return pages >= due_at_ + usual_pages ? Step::restart : Step::none;
  if (due_passes_ == passes_before_restart) return Step::restart;
  // The next commit restarts a log that is all copied. Up to SQLite 3.51.2, a pass that begins just then may
  // mark the new log as copied too, which loses commits: https://sqlite.org/wal.html#walresetbug
  if (copied_pages == pages) return pages >= due_at_ ? Step::restart : Step::none;
  const bool is_flood = now < flood_until_;
  if (pages >= due_at_) {
    ++due_passes_;
  } else if (!is_flood || is_mostly_rewrites_ || pages - last_pass_at_ < flood_pages) {
    return Step::none;
  }
  last_pass_at_ = pages;
  return is_flood ? Step::urgent_pass : Step::gentle_pass;
}

void CheckpointRule::judge(Instant now) {
  if (now - judged_at_ < flood_span) flood_until_ = now + flood_span;
  // Small writes change the same pages again and again, and each early pass would copy those once more.
  is_mostly_rewrites_ = std::cmp_less(new_bytes_ / page_bytes, (pages_ - judged_pages_) / 4);
  judged_pages_ = pages_;
  judged_at_ = now;
  new_bytes_ = 0;
}

void CheckpointRule::begin_again(int pages) {
  pages_ = last_pass_at_ = judged_pages_ = pages;
  due_at_ = pages + usual_pages;
  due_passes_ = 0;
}

}  // namespace weir::sqlite

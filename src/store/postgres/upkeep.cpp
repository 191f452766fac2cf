#include "store/postgres/upkeep.hpp"

#include "store/postgres/feed.hpp"

namespace weir::postgres {
namespace {

constexpr Duration upkeep_interval = 500ms;
// What came late, behind a search, waits for the next one from the very start.
constexpr Duration thorough_interval = 5min, unused_interval = 1min, lateness = 5s;
constexpr std::size_t removals_before_raising = 64, floors_at_once = 128, max_followed_lists = 20'000;

}  // namespace

void Upkeep::note_removal(const Member& member) {
  // The lists that matter come back at once.
  if (lists_.size() >= max_followed_lists)
    std::erase_if(lists_, [&, kept = std::size_t{0}](const auto& list) mutable {
      return list.second.removals < removals_before_raising / 4 || ++kept > max_followed_lists / 2;
    });
  Emptying& list = lists_[member.list + static_cast<char>(member.shard())];
  ++list.removals;
  list.furthest = std::max(list.furthest, member.position);
}

Task<> Upkeep::sweep(Time now) {
  const Rows all_done =
      co_await pool_.run(Statement::call("sweep", std::min(swept_until_, now) - lateness, now));
  if (all_done.front().flag(0)) swept_until_ = now;
}

Task<> Upkeep::raise_floors() {
  Columns<Bytes, Int, Int> emptied;
  std::erase_if(lists_, [&](const auto& each) {
    const auto& [name, list] = each;
    const bool is_due = list.removals >= removals_before_raising && emptied.size() < floors_at_once;
    if (is_due) emptied.add(Bytes{name}.substr(0, name.size() - 1), +name.back(), list.furthest);
    return is_due;
  });
  if (!emptied.empty()) co_await pool_.run(Statement::call("raise_floors", emptied));
}

Task<> Upkeep::run(Background& background) {
  Instant next_thorough = steady_now() + thorough_interval, next_unused = steady_now() + unused_interval;
  Time reviewed_until;
  while (co_await background.sleep_for(upkeep_interval)) {
    if (steady_now() >= next_thorough) {
      next_thorough = steady_now() + thorough_interval;
      swept_until_ = {};
      first_feed_xid_ = 0;
    }
    try {
      const Time now = clock_.at(boot_now());
      first_feed_xid_ =
          (co_await pool_.run(Statement::call("sweep_feed", first_feed_xid_, now - Feed::retention)))
              .front()
              .number(0);
      co_await raise_floors();
      if (steady_now() < next_unused) continue;
      next_unused = steady_now() + unused_interval;
      if ((co_await pool_.run(Statement::call("sweep_unused", reviewed_until, now))).front().flag(0)) {
        reviewed_until = now;
      } else {
        next_unused = steady_now();
      }
    } catch (const Failure&) {
      continue;  // The next round tries again.
    }
  }
}

}  // namespace weir::postgres

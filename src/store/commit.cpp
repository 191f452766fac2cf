#include "store/commit.hpp"

#include <algorithm>

namespace weir {

bool Commit::is_report() const {
  const bool touches_lists = !index_conditions.empty() || !indexed.empty() || !unindexed.empty() ||
                             !enqueued.empty() || !dequeued.empty() || !served_groups.empty() ||
                             !freed_groups.empty();
  if (touches_lists || jobs.size() != 1 || counters.size() > 1) return false;
  const JobWrite& write = jobs.front();
  const auto is_plain_rise = [](const CounterChange& each) {
    return each.delta > 0 && !each.ceiling && !each.in_totals;
  };
  const auto is_plain_entry = [](const Entry& entry) { return entry.count > 0 && !entry.final; };
  return !write.description && !write.state && write.blobs.empty() && write.attachments.empty() &&
         !write.bookmark && write.progress != "" && write.entries.size() <= 1 &&
         std::ranges::all_of(write.entries, is_plain_entry) && std::ranges::all_of(counters, is_plain_rise);
}

}  // namespace weir

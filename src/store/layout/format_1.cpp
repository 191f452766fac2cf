#include "store/layout/format_1.hpp"

#include "store/layout/indexing.hpp"
#include "store/layout/queueing.hpp"

namespace weir {

Commit changes_from_format_1(const Job& job) {
  Commit commit{.partition = partition_of(job.user), .essential = true};
  if (auto place = queue_place(job)) commit.enqueued.push_back(std::move(*place));
  add_search_keys(commit.indexed, job);
  if (job.erasing) {
    add_count(commit.counters,
              {counter::bytes_of_owner(job.user), -static_cast<std::int64_t>(job.extent.bytes)});
  } else if (job.finished_at) {
    commit.unindexed.push_back({join_key("e", job.user.owner()), {*job.finished_at, job.id}});
  }
  return commit;
}

}  // namespace weir

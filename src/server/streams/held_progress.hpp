#pragma once

#include <functional>

#include <boost/container/flat_map.hpp>

#include "server/streams/rendering.hpp"
#include "server/streams/stream_metrics.hpp"

namespace weir {

// What one reader has and has not been sent of each job's progress. It keeps only the newest value.
class HeldProgress {
 public:
  using Policy = std::function<ProgressPolicy(const ProgressOverrides&)>;

  // `as_of` is the log's head when the value was current. An older version than one seen is ignored.
  void offer(StreamMetrics& metrics, ProgressRef progress, std::uint64_t as_of);
  // The store may have lost writes, and so may give a version that it has given before to another value.
  void forget_values();
  // The attempt was given up at `seq`, so what it had reached is no longer news.
  void void_before(std::string_view job, std::uint64_t seq);
  // The job has ended: gives `last` unless it has been sent, and forgets the job.
  ProgressRef finish(std::string_view job, ProgressRef last);
  // Forgets those that hold nothing and are not among `current`.
  void keep_only(const std::vector<StoredProgress>& current);

  // Takes what the throttle lets out now, of one job or (nothing) of all.
  std::vector<ProgressRef> take_due(StreamMetrics& metrics, const Policy& policy, Instant now,
                                    std::size_t max, std::optional<std::string_view> job);
  [[nodiscard]] std::optional<Instant> next_due(const Policy& policy) const;
  [[nodiscard]] bool holds_any() const;
  [[nodiscard]] std::size_t jobs() const { return jobs_.size(); }

 private:
  struct OfJob {
    ProgressThrottle throttle;
    ProgressRef held;
    std::uint64_t newest_version = 0, sent_version = 0, as_of = 0;
    bool has_waited = false;  // The throttle has turned `held` away.

    [[nodiscard]] std::optional<Instant> due(const Policy& policy) const {
      return held ? throttle.due(held->mark, policy(held->overrides)) : std::nullopt;
    }
  };
  boost::container::flat_map<JobId, OfJob, std::less<>> jobs_;  // Half the size of a tree while it is empty.
};

}  // namespace weir

#pragma once

#include "platform/metrics/metrics.hpp"
#include "rules/report.hpp"
#include "rules/transition.hpp"

namespace weir {

namespace metrics {
class Exposition;
}

// What this replica has done with jobs. How many there are is the store's to say: see Backlog.
struct JobMetrics {
  struct OfType {
    metrics::Counter submitted, retried, dead_letters, claims;
    metrics::ByEnum<metrics::Counter, Status, statuses.names.size()> entered;
    metrics::Histogram<metrics::lifetimes> wait, run;
  };
  metrics::ByLabel<OfType> by_type;

  metrics::ByEnum<metrics::Histogram<metrics::sizes>, EventType, event_kinds.size()> received;
  metrics::ByLabel<metrics::Counter> rejected{"invalid_request", "too_large", "limit_reached", "lease_lost"};
  metrics::Counter pauses;
  metrics::Stopwatch time_paused;

  // Counts and logs a change that has been stored.
  void note_change(const std::optional<Job>& before, const Job& job, std::span<const NewEvent> events,
                   Time now);
  void note_claim_request(const std::vector<std::string>& types);
  void note_rejected_report(std::string_view body, const Problem& problem);
  void note_pause(Duration pause);

  void expose(metrics::Exposition& out) const;
};

// The sizes of a report's events, taken before they are moved into the store and counted once they are there.
class ReportSizes {
 public:
  explicit ReportSizes(const Report& report);
  void count_in(JobMetrics& metrics) const;

 private:
  // Logs and partial results come in thousands; the other types, once in a while.
  metrics::Distribution logs_, partial_results_;
  std::vector<std::pair<EventType, std::size_t>> others_;
  std::size_t progress_lines_, progress_bytes_;
};

}  // namespace weir

#pragma once

#include <forward_list>
#include <vector>

#include "rules/event.hpp"
#include "rules/lease.hpp"
#include "rules/progress.hpp"

namespace weir {

struct ReportLimits {
  std::size_t event_bytes = 0, progress_bytes = 0, json_depth = 0;
};

// The body of one report, which must outlive this.
struct Report {
  std::vector<EventLine> events;             // The lossless ones.
  std::forward_list<std::string> rewritten;  // The data of those that could not stay as they came.
  std::optional<Progress> progress;          // The newest.
  std::size_t progress_lines = 0;
  std::size_t bytes = 0;       // Of the events' data.
  std::string failure_detail;  // See Failure::detail.
  bool ends_lease = false;     // Its last line is a final event, or makes the job wait.

  // Whether it can be appended without a look at the job: it changes no state and has nothing large.
  [[nodiscard]] bool is_ordinary() const;
  // Whether it is one that is never refused for rate: it has no lossless event, or only a final one.
  [[nodiscard]] bool is_free() const;
};

// A question that parks the job does too.
constexpr bool ends_lease(EventType type) {
  return kind_of(type).final || type == EventType::sleeping || type == EventType::awaiting;
}

// Reads NDJSON, or throws a Problem that names the line.
Report parse_report(std::string_view body, const Lease& lease, const ReportLimits& limits, Time now);

// What Weir itself reads in the data of a worker's events. These throw like parse_report().
struct Asking {
  std::string key;
  bool parks = false;
  std::optional<std::string_view> state;
  std::optional<std::string_view> schema;  // That the answer must fit. A question with a `kind` has none.
  std::optional<Duration> timeout;
};
Asking read_asking(std::string_view data, std::string_view what = "a question");

inline constexpr std::size_t max_failure_detail = 500;
struct Failure {
  std::string message;
  bool retry = false;
  std::optional<Duration> delay;
  std::string detail;  // From beside the data. It is for operators, and says more than the message may.
};
Failure read_failure(std::string_view data, std::string_view what = "a failure");

struct CheckpointData {
  std::string key;
  std::string_view value;
  std::optional<std::string_view> note;
};
CheckpointData read_checkpoint(std::string_view data, std::string_view what = "a checkpoint");

// When to wake.
Time read_sleep(std::string_view data, Time now, std::string_view what = "a sleep");

struct ChildData {
  std::string key, type;
  std::string_view input, whole;
};
std::vector<ChildData> read_children(std::string_view data, std::string_view what = "a wait for children");

// From a time or a delay, under these two names. Nothing if the object has neither.
std::optional<Time> read_later_time(const json::Object& object, std::string_view time,
                                    std::string_view delay_ms, Time now);

}  // namespace weir

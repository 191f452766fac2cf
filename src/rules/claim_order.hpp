#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "platform/base/time.hpp"
#include "rules/user.hpp"

// Which queued jobs start next. Jobs wait in lanes, and within a lane in nested groups: a tenant's, and in it
// a user's.
namespace weir {

// A job's place in an index or a queue. Those are ordered by time, then by id.
struct IndexEntry {
  Time time;
  JobId job;
  auto operator<=>(const IndexEntry&) const = default;
};

struct QueueGroup {
  std::string name;
  std::uint64_t turn = 0;            // The lowest is served first. A group has the same one in all lanes.
  std::optional<std::int64_t> room;  // How many more of its jobs may start.
  bool operator==(const QueueGroup&) const = default;
};

// The oldest jobs of an innermost group, in one lane.
struct QueueLine {
  int urgency = 0;                 // The lane's.
  std::vector<QueueGroup> groups;  // The outermost first.
  std::vector<IndexEntry> jobs;
  bool operator==(const QueueLine&) const = default;
};

// The most urgent lanes go first. Among those, the outermost groups take turns, within each of them its own
// groups, and so on; the innermost gives its oldest job. A group goes to the back with each job that it
// starts, and is passed over once it has no room.
std::vector<JobId> order_of_claiming(std::span<const QueueLine> lines, std::size_t limit);
// Drops all but those jobs from the lines, and gives how many are left.
std::size_t keep_first_claims(std::vector<QueueLine>& lines, std::size_t limit);

}  // namespace weir

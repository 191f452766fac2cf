#pragma once

#include <functional>
#include <map>

#include "platform/base/task.hpp"
#include "store/commit.hpp"

namespace weir {

struct Lane {
  std::string name;
  int urgency = 0;
  auto operator<=>(const Lane&) const = default;
};

struct Ceiling {
  std::optional<std::int64_t> most;
  std::optional<std::size_t> partition;  // The only one in which it can matter, if that is known.
};

struct QueueQuery {
  std::vector<Lane> lanes;
  std::size_t jobs = 1;
  // A group's room is what the counter of its name lacks of its ceiling. That is the one here under the same
  // name; or else under the name without its last part, and so on. Parts end at key_separator.
  std::map<std::string, Ceiling, std::less<>> ceilings;

  [[nodiscard]] std::optional<std::int64_t> ceiling_of(std::string_view group) const;
};

// The jobs that wait for a worker, as commits have placed them. A group is in the queue for as long as it
// holds a job in any lane, and joins it at the back.
class Queue {
 public:
  virtual ~Queue() = default;

  // Enough of the front of these lanes for order_of_claiming() to give what it would give of the whole, and
  // nothing of a group that has no room. An engine may promise that only within each partition, but then
  // gives as many jobs as the whole would.
  virtual Task<std::vector<QueueLine>> front(QueueQuery query) = 0;
};

// A job or a group, as a lane or another group holds it.
struct QueueMember {
  std::int64_t position = 0;  // A job's time, or a group's turn.
  std::string name;           // A job's id.
  bool is_job = false;
  std::int64_t count = 0;  // The counter of a group's name.
};

// Queue::front() for an engine that is at hand. `list` gives so many of the members under a path, in the
// order of their positions and names, after one if that is not null.
using QueueLister =
    std::function<std::vector<QueueMember>(const std::string& path, const QueueMember* after, std::size_t)>;
std::vector<QueueLine> walk_front(const QueueQuery& query, const QueueLister& list);

inline constexpr char queue_path_separator = '\x1e';
// The path of a group, from that of the lane or group that holds it. A lane's path is its name.
inline std::string queue_path(const std::string& parent, const std::string& group) {
  return parent + queue_path_separator + group;
}
// Those of the lane, and then of each of the groups.
std::vector<std::string> queue_paths(const QueuePlace& place);

}  // namespace weir

#pragma once

#include "store/postgres/rows.hpp"
#include "store/queue.hpp"

namespace weir::postgres {

// Queue::front(), by walking what has been fetched of the queue until the walk lacks nothing. The first fetch
// is usually enough.
class QueueFront {
 public:
  explicit QueueFront(const QueueQuery& query);

  // Nothing once there is no more to fetch.
  [[nodiscard]] std::optional<Statement> next_fetch() const;
  void take(const Rows& rows);
  std::vector<QueueLine> lines;

 private:
  struct Fetched {
    std::vector<QueueMember> members;
    std::size_t asked = 0;
  };

  std::vector<QueueMember> list(const std::string& path, const QueueMember* after, std::size_t count);

  const QueueQuery& query_;
  std::map<std::string, Fetched> fetched_;
  std::map<std::string, std::size_t> lacking_;  // How many members of each list.
};

}  // namespace weir::postgres

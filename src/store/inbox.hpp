#pragma once

#include <vector>

#include "platform/base/task.hpp"
#include "platform/base/time.hpp"
#include "rules/user.hpp"

namespace weir {

// A submit that an application left in the store itself, and that no rule has judged yet.
struct InboxItem {
  JobId id;  // The application has been told it.
  Time submitted_at;
  std::string body;
};

// Only PostgreSQL has one. An item stays until a commit makes its job: see JobWrite::from_inbox. A body that
// is longer than `max_body_bytes` is cut one byte past that.
class Inbox {
 public:
  virtual ~Inbox() = default;

  // How often to look into it. Nothing if there is none.
  [[nodiscard]] virtual std::optional<Duration> inbox_interval() const { return std::nullopt; }
  // The oldest, and no more of them than take a few megabytes.
  virtual Task<std::vector<InboxItem>> list_inbox(std::size_t /*limit*/, std::size_t /*max_body_bytes*/) {
    co_return std::vector<InboxItem>{};
  }
  virtual Task<std::optional<InboxItem>> find_in_inbox(JobId /*id*/, std::size_t /*max_body_bytes*/) {
    co_return std::nullopt;
  }
};

}  // namespace weir

#pragma once

#include <set>

#include "store/queue.hpp"

namespace weir::memory {

// The queue of an in-memory store.
class QueueTables {
 public:
  // True if listeners must hear of work.
  bool apply(const Commit& commit);
  // As a QueueLister, given the value of a partition's counter.
  [[nodiscard]] std::vector<QueueMember> list(
      const std::string& path, const QueueMember* after, std::size_t count,
      const std::function<std::int64_t(std::size_t, const std::string&)>& counter) const;
  [[nodiscard]] bool is_empty() const { return groups_.empty(); }

 private:
  struct Group {
    std::size_t partition = 0;
    std::int64_t turn = 0;
    std::size_t jobs = 0;
  };
  struct Node {
    std::set<IndexEntry> jobs;
    std::map<std::string, std::size_t> groups;  // With how many jobs each has here.
  };

  void add(std::size_t partition, const QueuePlace& place);
  void remove(const QueuePlace& place);

  std::map<std::string, Node> nodes_;  // By path.
  std::map<std::string, Group> groups_;
  std::int64_t last_turn_ = 0;
};

}  // namespace weir::memory

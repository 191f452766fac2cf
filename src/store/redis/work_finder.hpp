#pragma once

#include "store/redis/gatherer.hpp"

namespace weir::redis {

// Queue::front() over all partitions. It rotates over those that are thought to have work, and looks at the
// rest only when these fall short; so hints make it cheap, and never make it wrong.
class WorkFinder {
 public:
  WorkFinder(Router& router, const KeySpace& keys, remote::Backlog& backlog, Dialer& dialer)
      : router_{router},
        keys_{keys},
        mode_{dialer.url.mode},
        fronts_{scripts().front, router, backlog, dialer} {}

  void hint(std::size_t partition) { hinted_.at(partition) = ++tick_; }
  Task<std::vector<QueueLine>> find(QueueQuery query);

 private:
  using Partitions = std::vector<std::size_t>;
  using Ticks = std::array<std::uint64_t, partition_count>;

  struct Search {
    const QueueQuery& query;
    std::array<std::vector<QueueLine>, partition_count> lines;
    std::array<std::size_t, partition_count> found{};  // How many jobs each one's lines could start.
    bool has_met_empty = false;
    std::exception_ptr failure;  // One master being down does not hide the others' work.

    [[nodiscard]] std::size_t missing() const;
  };

  Task<> visit(Search& search, Partitions line);
  Task<Partitions> with_queued_jobs(Search& search, Partitions partitions);
  Ticks& found_empty(const QueueQuery& query);

  Router& router_;
  const KeySpace& keys_;
  Mode mode_;
  Gatherer fronts_;
  std::size_t next_ = 0;
  std::uint64_t tick_ = 0;
  Instant next_refresh_;
  Ticks hinted_{};
  std::map<std::vector<Lane>, Ticks> found_empty_;  // By the lanes that were asked for.
};

}  // namespace weir::redis

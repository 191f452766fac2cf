#pragma once

#include <atomic>
#include <list>

#include "store/store.hpp"

namespace weir::remote {

// What an operation does to the store, which decides whether it passes when that or the write queue is full.
enum class Access { read, write, essential };

// Counts the operations that wait for a server, and refuses those for which there is no room. It belongs to
// one loop, but any thread may ask for pressure().
class Backlog {
 public:
  explicit Backlog(std::size_t write_capacity) : write_capacity_{write_capacity} {}

  // One operation's place. One that goes without succeeded() counts as an error.
  class Ticket {
   public:
    // Throws store_busy. `bytes` are those of a write that may have to wait before it is sent.
    Ticket(Backlog& backlog, Access access, std::size_t bytes = 0);
    Ticket(const Ticket&) = delete;
    ~Ticket();

    void succeeded() { succeeded_ = true; }
    [[nodiscard]] Instant issued() const { return *place_; }

   private:
    Backlog& backlog_;
    std::list<Instant>::iterator place_;
    std::size_t bytes_;
    bool is_write_, succeeded_ = false;
  };

  [[nodiscard]] StorePressure pressure() const;

  metrics::Histogram<metrics::delays> latencies;

 private:
  void publish();

  std::size_t write_capacity_, writes_ = 0, bytes_ = 0;
  std::list<Instant> waiting_;  // Oldest first.

  std::atomic<std::size_t> queued_ = 0;
  std::atomic<Instant> oldest_ = Instant::max();
  std::atomic<Duration> latency_{};
  std::atomic<std::uint64_t> operations_ = 0, errors_ = 0;
};

// Essential writes and reads may take twice this.
inline constexpr std::size_t max_waiting_bytes = 64UL << 20;

Problem store_busy();

}  // namespace weir::remote

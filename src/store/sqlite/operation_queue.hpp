#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include <boost/unordered/unordered_flat_map.hpp>

#include "platform/runtime/loop.hpp"
#include "store/store.hpp"

namespace weir::sqlite {

class Connection;

// What a caller wants done on one of the store's threads.
struct Work {
  std::size_t lane = 0;  // Lanes take turns, and each keeps its order.
  std::size_t bytes = 0;
  bool essential = false;
  bool spares_tables = false;  // It is unlikely to write to them, so it need not start with their lock.
  // It runs again if its transaction is rolled back for a neighbour's fault.
  std::function<void(Connection&)> run;
  // For a write: runs once, in the order of the writes, before any caller in its group is resumed.
  std::function<void()> committed;
};

class OperationQueue;

// Awaiting this queues the work. It lives in the caller's frame, so the queue holds only pointers.
class [[nodiscard]] Operation {
 public:
  Operation(OperationQueue& queue, Work work) : work{std::move(work)}, queue_{queue} {}
  Operation(const Operation&) = delete;

  [[nodiscard]] bool await_ready() const { return false; }
  void await_suspend(std::coroutine_handle<> caller);
  void await_resume() const {
    if (error) std::rethrow_exception(error);
  }

  Work work;
  std::exception_ptr error;

 private:
  friend class OperationQueue;
  OperationQueue& queue_;
  Loop* loop_ = nullptr;
  std::coroutine_handle<> caller_;
  Instant queued_at_;
  Operation* next_in_lane_ = nullptr;
};

using Group = std::vector<Operation*>;

// The exception being handled, as the store's caller should get it.
std::exception_ptr current_store_error();

// Carries operations from the loops to the store's threads in groups, and their callers back.
class OperationQueue {
 public:
  // Past `operations` or `bytes`, or with half of `bytes` in its own lane, an operation gets store_busy.
  // Essential ones have a reserve beyond that.
  struct Limits {
    std::size_t operations, bytes;
    std::size_t group_operations, group_bytes;
    std::string_view setting;  // That sets `operations`, if one does.
  };
  static constexpr std::size_t essential_operations = 10'000;

  explicit OperationQueue(Limits limits) : limits_{limits} {}

  Operation submit(Work work) { return {*this, std::move(work)}; }
  // Operations get store_unavailable before the one and after the other. What is queued is still done.
  void open();
  void close();

  // Waits for operations. Gives none once the queue is closed and empty.
  Group take();
  [[nodiscard]] bool is_empty() const;
  // Resumes the callers, waking each of their loops once.
  void finish(const Group& group);

  [[nodiscard]] StorePressure pressure() const;

  metrics::Histogram<metrics::delays> latencies;

 private:
  friend class Operation;
  struct Lane {
    Operation *first = nullptr, *last = nullptr;
    std::size_t bytes = 0;
  };

  void push(Operation& operation);
  [[nodiscard]] bool has_room(const Work& work) const;
  Operation* pop();
  void record(const Group& group);

  const Limits limits_;
  mutable std::mutex mutex_;
  // Shared with the wake-ups that loops have yet to run.
  std::shared_ptr<std::condition_variable> arrived_ = std::make_shared<std::condition_variable>();
  const Loop* waking_loop_ = nullptr;
  bool open_ = false;

  boost::unordered_flat_map<std::size_t, Lane> lanes_;
  std::deque<std::size_t> turns_;
  std::size_t queued_ = 0, queued_bytes_ = 0;

  std::vector<Instant> groups_waiting_since_;  // Of those being done.
  Duration recent_latency_{};
  Instant last_finished_;
  std::uint64_t operations_ = 0, errors_ = 0;
};

}  // namespace weir::sqlite

#include "store/sqlite/operation_queue.hpp"

#include <algorithm>
#include <map>

#include "platform/runtime/world.hpp"
#include "store/sqlite/connection.hpp"

namespace weir::sqlite {
namespace {

// After this long without an operation, the last ones say nothing of the store's load.
constexpr Duration latency_memory = 1s;

}  // namespace

void Operation::await_suspend(std::coroutine_handle<> caller) {
  loop_ = &Loop::current();
  caller_ = caller;
  queued_at_ = steady_now();
  queue_.push(*this);
}

std::exception_ptr current_store_error() {
  try {
    throw;
  } catch (const Error& error) {
    const char* code = "store_unavailable";
    if (error.out_of_room()) code = "store_full";
    if (error.locked()) code = "store_busy";
    return std::make_exception_ptr(store_problem(code, std::string{"the database failed: "} + error.what()));
  } catch (...) {
    return std::current_exception();
  }
}

void OperationQueue::open() {
  const std::scoped_lock lock{mutex_};
  open_ = true;
}

void OperationQueue::close() {
  const std::scoped_lock lock{mutex_};
  open_ = false;
  arrived_->notify_all();
}

bool OperationQueue::has_room(const Work& work) const {
  if (work.essential) {
    return queued_ < limits_.operations + essential_operations && queued_bytes_ / 2 < limits_.bytes;
  }
  const auto lane = lanes_.find(work.lane);
  const bool lane_has_room = lane == lanes_.end() || lane->second.bytes < limits_.bytes / 2;
  return lane_has_room && queued_ < limits_.operations && queued_bytes_ < limits_.bytes;
}

void OperationQueue::push(Operation& operation) {
  const std::scoped_lock lock{mutex_};
  if (!open_) throw store_problem("store_unavailable", "the database is not open");
  if (!has_room(operation.work)) {
    ++operations_;
    ++errors_;
    Problem problem = store_problem("store_busy", "too many operations are waiting for the database");
    if (queued_ >= limits_.operations) problem.limit = limits_.setting;
    throw Problem{problem};
  }

  Lane& lane = lanes_[operation.work.lane];
  if (lane.first == nullptr) {
    lane.first = &operation;
    turns_.push_back(operation.work.lane);
  } else {
    lane.last->next_in_lane_ = &operation;
  }
  lane.last = &operation;
  lane.bytes += operation.work.bytes;
  queued_bytes_ += operation.work.bytes;
  ++queued_;

  // Waking the thread only after the loop's turn lets all that the turn brings share one group.
  if (std::exchange(waking_loop_, operation.loop_) != operation.loop_) {
    operation.loop_->post([arrived = arrived_] { arrived->notify_one(); });
  }
}

Operation* OperationQueue::pop() {
  const auto found = lanes_.find(turns_.front());
  turns_.pop_front();
  Lane& lane = found->second;
  Operation* operation = std::exchange(lane.first, lane.first->next_in_lane_);
  lane.bytes -= operation->work.bytes;
  queued_bytes_ -= operation->work.bytes;
  --queued_;
  if (lane.first == nullptr) {
    lanes_.erase(found);
  } else {
    turns_.push_back(found->first);
  }
  return operation;
}

Group OperationQueue::take() {
  std::unique_lock lock{mutex_};
  arrived_->wait(lock, [&] { return queued_ > 0 || !open_; });
  waking_loop_ = nullptr;

  Group group;
  std::size_t bytes = 0;
  while (queued_ > 0 && group.size() < limits_.group_operations && bytes < limits_.group_bytes) {
    bytes += group.emplace_back(pop())->work.bytes;
  }
  if (!group.empty()) groups_waiting_since_.push_back(group.front()->queued_at_);
  if (queued_ > 0) arrived_->notify_one();
  return group;
}

bool OperationQueue::is_empty() const {
  const std::scoped_lock lock{mutex_};
  return queued_ == 0;
}

void OperationQueue::record(const Group& group) {
  const Instant now = steady_now(), since = group.front()->queued_at_;
  for (const Operation* operation : group) latencies.observe(now - operation->queued_at_);
  const std::scoped_lock lock{mutex_};
  groups_waiting_since_.erase(std::ranges::find(groups_waiting_since_, since));
  if (since - last_finished_ > latency_memory) recent_latency_ = {};
  recent_latency_ += (std::chrono::duration_cast<Duration>(now - since) - recent_latency_) / 8;
  last_finished_ = now;
  operations_ += group.size();
  for (const Operation* operation : group) errors_ += operation->error ? 1 : 0;
}

void OperationQueue::finish(const Group& group) {
  record(group);
  std::map<Loop*, std::vector<std::coroutine_handle<>>> callers_by_loop;
  for (const Operation* operation : group) callers_by_loop[operation->loop_].push_back(operation->caller_);
  for (auto& [loop, callers] : callers_by_loop) {
    loop->post([loop, callers = std::move(callers)] {
      // A lone one goes behind the readers that its hint has woken, so that the event is sent before the
      // receipt. Many go ahead, so that their workers can go on meanwhile.
      if (callers.size() == 1) return loop->resume_soon(callers.front());
      for (const auto caller : callers) caller.resume();
    });
  }
}

StorePressure OperationQueue::pressure() const {
  const Instant now = steady_now();
  const std::scoped_lock lock{mutex_};
  Instant oldest = turns_.empty() ? now : lanes_.at(turns_.front()).first->queued_at_;
  for (const Instant since : groups_waiting_since_) oldest = std::min(oldest, since);
  const Duration recent = now - last_finished_ > latency_memory ? Duration{} : recent_latency_;
  return {.queued = queued_,
          .capacity = limits_.operations,
          .latency = std::max(recent, std::chrono::duration_cast<Duration>(now - oldest)),
          .operations = operations_,
          .errors = errors_};
}

}  // namespace weir::sqlite

#include "platform/runtime/loop.hpp"

#include <cassert>

namespace weir {
namespace {

thread_local Loop* running_loop = nullptr;

}  // namespace

World& World::current() { return running_loop != nullptr ? running_loop->world() : machine(); }

Loop::Scope::Scope(Loop& loop) : outer_{std::exchange(running_loop, &loop)} {}

Loop::Scope::~Scope() { running_loop = outer_; }

Loop::~Loop() {
  for (const auto& [when, signal] : deadlines_) signal->has_deadline_ = false;
}

Loop& Loop::current() {
  assert(running_loop != nullptr);
  return *running_loop;
}

bool Loop::is_current() const { return running_loop == this; }

void Loop::resume_soon(std::coroutine_handle<> coroutine) {
  ready_.push_back(coroutine);
  if (ready_.size() > 1) return;
  post([this] {
    resuming_.swap(ready_);
    for (const auto each : resuming_) each.resume();
    resuming_.clear();
  });
}

Loop::Deadlines::iterator Loop::add_deadline(Instant when, Signal& signal) {
  const auto deadline = deadlines_.emplace_hint(deadlines_.end(), when, &signal);  // Most are the latest yet.
  arm_timer();
  return deadline;
}

// The timer is left as it is: firing early once is cheaper than setting it again each time.
void Loop::drop_deadline(Deadlines::iterator deadline) { deadlines_.erase(deadline); }

void Loop::arm_timer() {
  if (deadlines_.empty() || deadlines_.begin()->first >= timer_due_) return;
  timer_due_ = deadlines_.begin()->first;
  set_timer(timer_due_);
}

void Loop::on_timer() {
  timer_due_ = Instant::max();
  const Instant now = world_.steady_now();
  while (!deadlines_.empty() && deadlines_.begin()->first <= now)
    deadlines_.begin()->second->on_deadline(now);
  arm_timer();
}

void Signal::notify() {
  notified_ = true;
  if (!is_reused_) drop_deadline();
  wake();
}

void Signal::suspend(std::coroutine_handle<> waiter, Instant deadline) {
  assert(!waiter_);
  assert(!has_deadline_ || loop_->is_current());
  waiter_ = waiter;
  loop_ = &Loop::current();
  if (deadline < std::exchange(due_, deadline)) drop_deadline();
  if (!has_deadline_) add_deadline();
}

void Signal::on_deadline(Instant now) {
  drop_deadline();
  if (waiter_ && due_ > now) return add_deadline();
  wake();
}

void Signal::wake() {
  if (waiter_) loop_->resume_soon(std::exchange(waiter_, {}));
}

void Signal::add_deadline() {
  has_deadline_ = due_ != Instant::max();
  if (has_deadline_) deadline_ = loop_->add_deadline(due_, *this);
}

void Signal::drop_deadline() {
  if (std::exchange(has_deadline_, false)) loop_->drop_deadline(deadline_);
}

Task<> sleep_for(std::chrono::nanoseconds span) {
  Signal never;
  co_await never.wait_for(span);
}

}  // namespace weir

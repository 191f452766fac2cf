#pragma once

#include <coroutine>
#include <functional>
#include <map>
#include <vector>

#include "platform/base/task.hpp"
#include "platform/runtime/world.hpp"

namespace weir {

class Signal;

// Runs work and coroutines one at a time, in one world. Only post() may be called from another thread.
class Loop {
 public:
  Loop(const Loop&) = delete;
  virtual ~Loop();

  // The loop that is running on this thread.
  static Loop& current();
  [[nodiscard]] bool is_current() const;
  [[nodiscard]] World& world() const { return world_; }

  virtual void post(std::function<void()> work) = 0;
  // Resumes the coroutine after the work that is ready now, so that wake-ups in one turn coalesce.
  void resume_soon(std::coroutine_handle<> coroutine);

  // Makes a loop the current one of this thread, for the life of this object.
  class Scope {
   public:
    explicit Scope(Loop& loop);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    Loop* outer_;
  };

 protected:
  explicit Loop(World& world) : world_{world} {}

  // Has on_timer() called at that moment, in place of any moment that was set before.
  virtual void set_timer(Instant when) = 0;
  void on_timer();

 private:
  friend class Signal;
  // All of a loop's deadlines share one timer, so a waiting coroutine costs a tree node.
  using Deadlines = std::multimap<Instant, Signal*>;
  Deadlines::iterator add_deadline(Instant when, Signal& signal);
  void drop_deadline(Deadlines::iterator deadline);
  void arm_timer();

  World& world_;
  Instant timer_due_ = Instant::max();
  Deadlines deadlines_;
  std::vector<std::coroutine_handle<>> ready_, resuming_;
};

// Wakes one coroutine on the same loop. A notify() that finds nobody waiting is kept for the next wait.
class Signal {
 public:
  // For one that spends its whole life on one loop, and is mostly notified long before a deadline that keeps
  // moving later. It then keeps its place among the loop's deadlines, and moves only when that comes up.
  struct Reused {};

  Signal() = default;
  explicit Signal(Reused /*tag*/) : is_reused_{true} {}
  Signal(const Signal&) = delete;
  ~Signal() { drop_deadline(); }

  void notify();

  // Awaiting gives true when notified, and false when the deadline came first.
  [[nodiscard]] auto wait_until(Instant deadline) {
    struct Awaiter {
      Signal& signal;
      Instant deadline;
      [[nodiscard]] bool await_ready() const { return signal.notified_; }
      void await_suspend(std::coroutine_handle<> waiter) const { signal.suspend(waiter, deadline); }
      bool await_resume() { return std::exchange(signal.notified_, false); }
    };
    return Awaiter{*this, deadline};
  }
  [[nodiscard]] auto wait_for(std::chrono::nanoseconds span) { return wait_until(steady_now() + span); }
  [[nodiscard]] auto wait() { return wait_until(Instant::max()); }

 private:
  friend class Loop;
  void suspend(std::coroutine_handle<> waiter, Instant deadline);
  void on_deadline(Instant now);
  void wake();
  void add_deadline();
  void drop_deadline();

  Loop* loop_ = nullptr;
  std::coroutine_handle<> waiter_;
  Instant due_;
  Loop::Deadlines::iterator deadline_;  // It is never later than `due_`.
  bool has_deadline_ = false, notified_ = false, is_reused_ = false;
};

inline std::unique_ptr<Loop> start_loop(const char* name) { return World::current().start_loop(name); }

Task<> sleep_for(std::chrono::nanoseconds span);

}  // namespace weir

#pragma once

#include <list>
#include <memory>
#include <vector>

#include "platform/runtime/loop.hpp"

// Ways to run tasks side by side, elsewhere, or a few at a time.
namespace weir {

// Awaiting this moves the coroutine to the loop's thread.
struct SwitchTo {
  Loop& loop;
  [[nodiscard]] bool await_ready() const { return loop.is_current(); }
  void await_suspend(std::coroutine_handle<> coroutine) const { loop.post(coroutine); }
  void await_resume() const {}
};

// Awaiting this lets the rest of the loop's turn run first, so that what it asks for can be done together.
struct EndOfTurn : std::suspend_always {
  static void await_suspend(std::coroutine_handle<> coroutine) { Loop::current().resume_soon(coroutine); }
};

// Lets the loop turn for as long as that adds to the queue, until it has enough or the time is up. The loop
// is never left idle.
template <typename Queue>
Task<> while_filling(const Queue& queue, std::size_t enough, Duration longest) {
  // Input that has reached a socket is read and handled within this many turns.
  constexpr int turns_of_a_lull = 3;
  const Instant deadline = steady_now() + longest;
  for (int quiet_turns = 0; quiet_turns < turns_of_a_lull;) {
    const std::size_t before = queue.size();
    co_await EndOfTurn{};
    if (queue.size() >= enough || steady_now() >= deadline) break;
    quiet_turns = queue.size() > before ? 0 : quiet_turns + 1;
  }
}

// Runs the task on another loop, and comes back with its result.
template <typename T>
Task<T> run_on(Loop& loop, Task<T> task) {
  Loop& home = Loop::current();
  Outcome<T> outcome;
  co_await SwitchTo{loop};
  co_await outcome.capture(std::move(task));
  co_await SwitchTo{home};
  co_return outcome.take();
}

// Tasks that run beside their owner, on its loop. The owner awaits join() before it goes away. No task runs
// but in a group, or awaited by one that does.
class TaskGroup {
 public:
  // Runs the task at once, up to its first wait. It must handle its own errors.
  void start(Task<> task) { run(std::move(task)); }
  [[nodiscard]] std::size_t running() const { return running_; }

  Task<> join() {
    while (running_ > 0) co_await idle_.wait();
  }

 private:
  // A coroutine that starts at once, and frees itself.
  struct Member {
    struct promise_type {
      Member get_return_object() { return {}; }
      std::suspend_never initial_suspend() noexcept { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_void() {}
      void unhandled_exception() { std::terminate(); }
    };
  };

  Member run(Task<> task) {
    ++running_;
    co_await task;
    if (--running_ == 0) idle_.notify();
  }

  std::size_t running_ = 0;
  Signal idle_;
};

// Runs the tasks side by side and waits for every one, failed or not.
template <typename T>
Task<std::vector<Outcome<T>>> settle(std::vector<Task<T>> tasks) {
  std::vector<Outcome<T>> outcomes(tasks.size());
  TaskGroup group;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    group.start(outcomes[index].capture(std::move(tasks[index])));
  }
  co_await group.join();
  co_return outcomes;
}

// The same, giving the results in order or throwing the first error.
template <typename T>
Task<std::vector<T>> all(std::vector<Task<T>> tasks) {
  std::vector<T> results;
  results.reserve(tasks.size());
  for (Outcome<T>& outcome : co_await settle(std::move(tasks))) results.push_back(outcome.take());
  co_return results;
}

inline Task<> all(std::vector<Task<>> tasks) {
  for (Outcome<void>& outcome : co_await settle(std::move(tasks))) outcome.take();
}

// Lets so many coroutines of one loop through at a time, in the order of their coming.
class Semaphore {
  struct GiveBack {
    void operator()(Semaphore* semaphore) const { semaphore->release(); }
  };

 public:
  using Permit = std::unique_ptr<Semaphore, GiveBack>;

  explicit Semaphore(std::size_t permits) : free_{permits} {}
  Semaphore(const Semaphore&) = delete;

  Task<Permit> acquire();
  [[nodiscard]] std::size_t waiting() const { return line_.size(); }

 private:
  void release();

  std::size_t free_;
  std::list<Signal*> line_;
};

}  // namespace weir

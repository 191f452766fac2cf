#pragma once

#include <concepts>
#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <utility>

#include "platform/base/problem.hpp"

namespace weir {

namespace detail {

template <typename T>
struct TaskValue {
  void return_value(T result) { value.emplace(std::move(result)); }
  T take() { return std::move(*value); }
  std::optional<T> value;
};

template <>
struct TaskValue<void> {
  void return_void() {}
  void take() {}
};

struct TaskEnding {
  // What runs next: the caller, or the nearest caller that has not asked for errors to be forwarded.
  std::coroutine_handle<> next() noexcept {
    TaskEnding* ending = this;
    for (; ending->has_failed() && ending->forward_to; ending = ending->forward_to) {
      ending->forward_to->error = std::exchange(ending->error, nullptr);
      ending->forward_to->problem = std::move(ending->problem);
    }
    return ending->caller;
  }

  [[nodiscard]] bool has_failed() const { return error || problem; }

  std::coroutine_handle<> caller;
  std::exception_ptr error;
  std::unique_ptr<Problem> problem;  // From FailWith, and not yet thrown.
  TaskEnding* forward_to = nullptr;
};

}  // namespace detail

template <typename T>
class ForwardingErrors;
class ProblemOf;

// A coroutine that starts when it is awaited. It stands in for Asio's awaitable so that only src/platform has
// to compile Asio. Nothing cancels a task from outside: what it waits for has a deadline or can be closed.
// Reference arguments must outlive it, which they do in `co_await f(x)` and may not in `group.start(f(x))`.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::TaskValue<T>, detail::TaskEnding {
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().next();
      }
    };

    Task get_return_object() { return Task{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { error = std::current_exception(); }
  };

  Task(Task&& other) noexcept : frame_{std::exchange(other.frame_, {})} {}
  Task& operator=(Task&& other) noexcept {
    std::swap(frame_, other.frame_);
    return *this;
  }
  ~Task() {
    if (frame_) frame_.destroy();
  }

  [[nodiscard]] bool await_ready() const noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
    frame_.promise().caller = caller;
    return frame_;
  }
  T await_resume() {
    if (frame_.promise().has_failed()) rethrow();
    return frame_.promise().take();
  }

 private:
  friend ForwardingErrors<T>;
  friend ProblemOf;

  [[noreturn]] void rethrow() {
    const auto& problem = frame_.promise().problem;
    const std::exception_ptr error = problem ? std::make_exception_ptr(*problem) : frame_.promise().error;
    // A frame that an error was forwarded through still has its locals, which must go before a handler runs.
    std::exchange(frame_, {}).destroy();
    std::rethrow_exception(error);
  }

  explicit Task(std::coroutine_handle<promise_type> frame) : frame_{frame} {}

  std::coroutine_handle<promise_type> frame_;
};

template <typename T>
class [[nodiscard]] ForwardingErrors : public std::suspend_always {
 public:
  explicit ForwardingErrors(Task<T> task) : task_{std::move(task)} {}

  template <std::derived_from<detail::TaskEnding> Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> caller) noexcept {
    task_.frame_.promise().forward_to = &caller.promise();
    return task_.await_suspend(caller);
  }
  T await_resume() { return task_.await_resume(); }

 private:
  Task<T> task_;
};

// Awaits a task, whose error ends the awaiting task too without being thrown in it: no `try` there sees it.
// An error is otherwise thrown again at each level, for microseconds each, and a flood is mostly refusals.
template <typename T>
ForwardingErrors<T> forward_errors(Task<T> task) {
  return ForwardingErrors<T>{std::move(task)};
}

// Awaiting this ends the task with the problem, as a throw outside any `try` would, but without the
// unwinding.
class [[nodiscard]] FailWith : public std::suspend_always {
 public:
  explicit FailWith(Problem problem) : problem_{std::make_unique<Problem>(std::move(problem))} {}

  template <std::derived_from<detail::TaskEnding> Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> self) noexcept {
    self.promise().problem = std::move(problem_);
    return self.promise().next();
  }
  [[noreturn]] static void await_resume() { std::terminate(); }

 private:
  std::unique_ptr<Problem> problem_;
};

// Awaits a task, and gives the problem that FailWith ended it with, or null. What it threw is still thrown.
class [[nodiscard]] ProblemOf : public std::suspend_always {
 public:
  explicit ProblemOf(Task<> task) : task_{std::move(task)} {}

  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) noexcept {
    return task_.await_suspend(caller);
  }
  std::unique_ptr<Problem> await_resume() {
    Task<> ended = std::move(task_);
    auto problem = std::move(ended.frame_.promise().problem);
    ended.await_resume();
    return problem;
  }

 private:
  Task<> task_;
};

// How a task ended, for carrying to another coroutine or thread.
template <typename T>
class Outcome {
 public:
  Task<> capture(Task<T> task) {
    try {
      if constexpr (std::is_void_v<T>) {
        co_await task;
      } else {
        result_.return_value(co_await task);
      }
    } catch (...) {
      error_ = std::current_exception();
    }
  }

  [[nodiscard]] bool has_failed() const { return error_ != nullptr; }

  T take() {
    if (error_) std::rethrow_exception(error_);
    return result_.take();
  }

 private:
  detail::TaskValue<T> result_;
  std::exception_ptr error_;
};

}  // namespace weir

#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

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

}  // namespace detail

// A coroutine that starts when it is awaited. It stands in for Asio's awaitable so that only src/platform has
// to compile Asio. Nothing cancels a task from outside: what it waits for has a deadline or can be closed.
// Reference arguments must outlive it, which they do in `co_await f(x)` and may not in `group.start(f(x))`.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::TaskValue<T> {
    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };

    Task get_return_object() { return Task{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void unhandled_exception() { error = std::current_exception(); }

    std::coroutine_handle<> caller;
    std::exception_ptr error;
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
    if (frame_.promise().error) std::rethrow_exception(frame_.promise().error);
    return frame_.promise().take();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> frame) : frame_{frame} {}

  std::coroutine_handle<promise_type> frame_;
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

#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "platform/runtime/concurrency.hpp"

namespace weir {

// One T for each loop, so that T needs no locks.
template <typename T>
class PerLoop {
 public:
  template <typename... Arguments>
  explicit PerLoop(std::span<Loop* const> loops, Arguments&... arguments) {
    for (Loop* loop : loops) parts_.push_back({loop, std::make_unique<T>(arguments...)});
  }

  // That of the loop that is running.
  T& here() { return *std::ranges::find(parts_, &Loop::current(), &Part::loop)->value; }

  // Has each loop call `work` with its own.
  void post(auto work) {
    for (Part& part : parts_) part.loop->post([work, value = part.value.get()] { work(*value); });
  }

  // Has each loop in turn run the task that `work` makes of its own.
  Task<> await_each(auto work) {
    for (Part& part : parts_) co_await run_on(*part.loop, work(*part.value));
  }

 private:
  struct Part {
    Loop* loop;
    std::unique_ptr<T> value;
  };
  std::vector<Part> parts_;
};

}  // namespace weir

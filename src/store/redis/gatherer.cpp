#include "store/redis/gatherer.hpp"

namespace weir::redis {
namespace {

// So that one run keeps Redis from others only briefly.
constexpr std::size_t calls_per_run = 128;

}  // namespace

Task<Reply> Gatherer::call(std::size_t partition, ScriptCall call) {
  Waiter waiter{call, {backlog_, script_.access}};
  if (dialer_.url.mode == Mode::cluster) {
    dialer_.tasks.start(send(partition, {&waiter}));
  } else {
    waiters_.push_back(&waiter);
    if (waiters_.size() == 1) dialer_.tasks.start(send_after_turn());
    if (waiters_.size() == calls_per_run) dialer_.tasks.start(send(0, std::exchange(waiters_, {})));
  }
  co_await waiter.done.wait();
  co_return std::move(waiter.take_answer().front());
}

Task<> Gatherer::send_after_turn() {
  co_await EndOfTurn{};
  if (!waiters_.empty()) co_await send(0, std::exchange(waiters_, {}));
}

Task<> Gatherer::send(std::size_t partition, std::vector<Waiter*> waiters) {
  std::vector<const ScriptCall*> calls;
  calls.reserve(waiters.size());
  for (const Waiter* waiter : waiters) calls.push_back(&waiter->call);
  return answer_calls(router_, {partition, script_.with_calls(calls), script_.access, &script_},
                      std::move(waiters));
}

}  // namespace weir::redis

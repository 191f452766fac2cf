#include "platform/runtime/loop.hpp"

#include <thread>

#include <gmock/gmock.h>

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/system_loop.hpp"

namespace weir {
namespace {

Task<bool> is_notified(Signal& signal, Duration patience) { co_return co_await signal.wait_for(patience); }

Task<int> note_at(Instant when, int number, std::vector<int>& order) {
  Signal never;
  co_await never.wait_until(when);
  order.push_back(number);
  if (number < 0) throw std::runtime_error{"negative"};
  co_return number;
}

TEST(Signal, KeepsOneNotificationForTheNextWait) {
  SystemLoop loop;
  Signal signal;
  signal.notify();
  signal.notify();
  EXPECT_TRUE(loop.run(is_notified(signal, 30s)));
  EXPECT_FALSE(loop.run(is_notified(signal, 1ms)));
  loop.post([&] { loop.post([&] { signal.notify(); }); });
  EXPECT_TRUE(loop.run(is_notified(signal, 30s)));
}

TEST(Concurrency, AllWaitsForEveryTaskAndKeepsTheirOrder) {
  SystemLoop loop;
  std::vector<int> order;
  const auto run_two = [&](int late, int early) {
    std::vector<Task<int>> tasks;
    const Instant now = steady_now();
    tasks.push_back(note_at(now + 20ms, late, order));
    tasks.push_back(note_at(now, early, order));
    return loop.run(all(std::move(tasks)));
  };
  EXPECT_THAT(run_two(1, 2), testing::ElementsAre(1, 2));
  EXPECT_THROW(run_two(3, -1), std::runtime_error);
  EXPECT_THAT(order, testing::ElementsAre(2, 1, -1, 3));
}

Task<> add_every_other_turn(std::vector<int>& queue, int items) {
  for (; items > 0; --items) {
    co_await EndOfTurn{};
    co_await EndOfTurn{};
    queue.push_back(items);
  }
}

Task<std::size_t> gathered_of(int items, std::size_t enough, Duration longest) {
  std::vector<int> queue;
  TaskGroup adding;
  adding.start(add_every_other_turn(queue, items));
  co_await while_filling(queue, enough, longest);
  const std::size_t gathered = queue.size();
  co_await adding.join();
  co_return gathered;
}

TEST(Concurrency, AQueueFillsUntilALullOrALimit) {
  SystemLoop loop;
  EXPECT_EQ(loop.run(gathered_of(0, 50, 24h)), 0U);
  EXPECT_EQ(loop.run(gathered_of(40, 50, 24h)), 40U);
  EXPECT_EQ(loop.run(gathered_of(60, 50, 24h)), 50U);
  EXPECT_EQ(loop.run(gathered_of(60, 50, 0s)), 0U);
}

Task<std::thread::id> running_thread() { co_return std::this_thread::get_id(); }

TEST(Concurrency, RunOnGoesToTheOtherThreadAndBringsBackErrors) {
  SystemLoop loop;
  const auto other = start_loop("other");
  std::vector<int> order;
  EXPECT_NE(loop.run(run_on(*other, running_thread())), std::this_thread::get_id());
  EXPECT_THROW(loop.run(run_on(*other, note_at(steady_now(), -1, order))), std::runtime_error);
}

Task<> pass_through(Semaphore& semaphore, char name, std::string& trace) {
  const auto permit = co_await semaphore.acquire();
  trace += name;
  co_await sleep_for(1ms);
  trace += '.';
}

TEST(Concurrency, ASemaphoreAdmitsInOrderOfComing) {
  SystemLoop loop;
  Semaphore semaphore{1};
  std::string trace;
  std::vector<Task<>> tasks;
  for (const char name : {'a', 'b', 'c'}) tasks.push_back(pass_through(semaphore, name, trace));
  loop.run(all(std::move(tasks)));
  EXPECT_EQ(trace, "a.b.c.");
}

}  // namespace
}  // namespace weir

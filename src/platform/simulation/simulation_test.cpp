#include "platform/simulation/simulation.hpp"

#include <gtest/gtest.h>

namespace weir {
namespace {

Task<std::string> token_after(Duration span) {
  co_await sleep_for(span);
  co_return format_time(wall_now()) + ' ' + random_token(8);
}

std::string run_with(std::uint64_t seed) {
  Simulation simulation{seed};
  return simulation.run(*simulation.start_loop("main"), token_after(240h));
}

TEST(Simulation, TimeLeapsAndTheSeedDecidesTheRest) {
  EXPECT_TRUE(run_with(1).starts_with("2030-01-11T00:00:00.000Z "));
  EXPECT_EQ(run_with(1), run_with(1));
  EXPECT_NE(run_with(1), run_with(2));
}

Task<> notify_after(Signal& signal, Duration span) {
  co_await sleep_for(span);
  signal.notify();
}

// A first wait is notified after 1 s of its 10, and leaves its deadline behind. A second begins after a
// pause. Gives the second at which that one ends, and whether it was notified, which happens at 100.
Task<std::pair<std::int64_t, bool>> wait_again(Duration pause, std::optional<Duration> patience) {
  const Instant start = steady_now();
  Signal signal{Signal::Reused{}};
  TaskGroup notifiers;
  for (const Duration span : {1s, 100s}) notifiers.start(notify_after(signal, span));
  EXPECT_TRUE(co_await signal.wait_for(10s));
  co_await sleep_for(pause);
  const bool notified = co_await signal.wait_until(patience ? steady_now() + *patience : Instant::max());
  const auto end = std::chrono::round<std::chrono::seconds>(steady_now() - start);
  co_await notifiers.join();
  co_return std::pair{end.count(), notified};
}

TEST(ReusedSignal, AWaitEndsAtItsOwnDeadlineWhateverAnEarlierOneLeft) {
  Simulation simulation{1};
  const auto loop = simulation.start_loop("main");
  using End = std::pair<std::int64_t, bool>;
  EXPECT_EQ(simulation.run(*loop, wait_again(1s, 3s)), End(5, false));
  EXPECT_EQ(simulation.run(*loop, wait_again(1s, 30s)), End(32, false));
  EXPECT_EQ(simulation.run(*loop, wait_again(19s, 30s)), End(50, false));
  EXPECT_EQ(simulation.run(*loop, wait_again(1s, 200s)), End(100, true));
  EXPECT_EQ(simulation.run(*loop, wait_again(1s, std::nullopt)), End(100, true));
}

Task<> count_seconds(int& seconds, int last) {
  for (; seconds < last; ++seconds) co_await sleep_for(1s);
}

TEST(SimulatedHost, AFrozenHostFallsBehindAndOnlyASuspendedOneMissesTheTime) {
  Simulation simulation{1};
  SimulatedHost host{simulation};
  const auto loop = host.start_loop("host");
  const Instant steady = host.steady_now();
  const BootTime boot = host.boot_now();
  int seconds = 0;
  host.freeze(10s);
  simulation.run(*loop, count_seconds(seconds, 2));
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(host.steady_now() - steady), 11s);
  loop->post([&] { host.suspend(100s); });
  simulation.run(*loop, count_seconds(seconds, 3));
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(host.steady_now() - steady), 12s);
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(host.boot_now() - boot), 112s);
}

TEST(SimulatedHost, ItsTimersFollowItsOwnClockAndNoneFiresOnceItIsKilled) {
  Simulation simulation{1};
  SimulatedHost fast{simulation, 0.25};
  const auto loop = fast.start_loop("host");
  simulation.run(*loop, sleep_for(10s));
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(simulation.elapsed()), 8s);
  bool has_run = false;
  loop->post([&] { has_run = true; });
  fast.kill();
  simulation.run(*simulation.start_loop("main"), sleep_for(1s));
  EXPECT_FALSE(has_run);
}

Task<> tell_name(std::string name, net::Exchange& exchange) {
  co_return exchange.respond({.body = name + exchange.request().path.at(0)});
}

TEST(SimulatedNetwork, ABalancerTakesTurnsAmongTheServersThatAccept) {
  Simulation simulation{1};
  const auto loop = simulation.start_loop("main");
  const Loop::Scope scope{*loop};
  const auto serve = [&](const std::string& name) {
    auto server = net::HttpServer::listen({.listen = name + ":80"}, std::array{loop.get()},
                                          std::bind_front(tell_name, name));
    server->start();
    return server;
  };
  const auto a = serve("a"), b = serve("b");
  simulation.network()->balance("both:80", {"a:80", "b:80"});
  net::HttpClient client{"http://both"};
  const auto ask = [&] { return simulation.run(*loop, client.send({.target = "/x"})).body; };

  EXPECT_EQ(ask(), "ax");
  EXPECT_EQ(ask(), "bx");
  a->stop_accepting();
  EXPECT_EQ(ask(), "bx");
  b->stop_accepting();
  EXPECT_THROW(ask(), net::NetworkError);
}

TEST(SimulatedNetwork, AReplyThatBreaksGivesItsFirstBytesAndThenAnError) {
  Simulation simulation{1};
  const auto loop = simulation.start_loop("main");
  const Loop::Scope scope{*loop};
  const auto server =
      net::HttpServer::listen({.listen = "a:80"}, std::array{loop.get()}, std::bind_front(tell_name, "abc"));
  server->start();
  simulation.network()->choose_conditions = [](const net::ClientRequest&) {
    return LinkConditions{.piece_bytes = 2, .breaks_after = 3};
  };
  net::HttpClient client{"http://a"};
  const auto reply = simulation.run(*loop, client.open({.target = "/x"}));
  EXPECT_EQ(simulation.run(*loop, reply->read_some(1s)), "ab");
  EXPECT_EQ(simulation.run(*loop, reply->read_some(1s)), "c");
  EXPECT_THROW(simulation.run(*loop, reply->read_some(1s)), net::NetworkError);
}

}  // namespace
}  // namespace weir

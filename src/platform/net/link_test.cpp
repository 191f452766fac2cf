#include "platform/net/link.hpp"

#include <gmock/gmock.h>

#include "platform/net/http_connection.hpp"
#include "platform/net/outlet.hpp"
#include "platform/net/testing.hpp"

// A send that waits in the loop's queue, and that the socket then refuses.
namespace weir::net {
namespace {

class RefusedLate : public testing::Test {
 protected:
  std::shared_ptr<Link> connect(UniqueFd& client, bool is_full) {
    std::array<int, 2> ends{};
    EXPECT_EQ(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
    client = UniqueFd{ends[1]};
    while (is_full && ::send(ends[0], "~", 1, 0) == 1) continue;
    return std::make_shared<Link>(UniqueFd{ends[0]}, Counted{server.counters, &ServerCounters::connections},
                                  tasks);
  }

  // The first send of a turn is not queued.
  void send_first() { connect(other_client, false)->send({"first"}); }

  Task<> reply(Exchange& exchange) {
    send_first();
    exchange.respond({.body = "late"});
    has_replied.notify();
    co_return;
  }

  Task<> serve_a_full_socket() {
    const auto link = connect(client, true);
    constexpr std::string_view request = "GET / HTTP/1.1\r\n\r\n";
    ::send(client.get(), request.data(), request.size(), 0);
    tasks->start(serve_connection(server, link, "peer", {server.counters, &ServerCounters::busy}));
    co_await has_replied.wait();
    co_await EndOfTurn{};
    co_await EndOfTurn{};
    EXPECT_GT(link->unsent(), 0U);
    EXPECT_EQ(server.counters->busy, 1U);
    co_await tasks->join();
    EXPECT_EQ(server.counters->timeouts, 1U);
  }

  Task<> stream_to_a_full_socket() {
    const auto outlet = make_outlet(connect(client, true), "head", Framing::chunked, 1s);
    send_first();
    outlet->write("late");
    EXPECT_FALSE(outlet->blocked());
    outlet->send_held();
    EXPECT_TRUE(outlet->blocked());
    co_return;
  }

  Task<> wait_for_the_refusal() {
    const auto outlet = make_outlet(connect(client, true), "head", Framing::chunked, 1s);
    Signal changed;
    outlet->wake(&changed);
    send_first();
    outlet->write("late");
    const bool was_woken = co_await changed.wait_for(5s);
    EXPECT_TRUE(was_woken);
    EXPECT_TRUE(outlet->blocked());
  }

  SystemLoop loop;
  ServerContext server{{.write_timeout = 200ms}, [this](Exchange& exchange) { return reply(exchange); }};
  std::shared_ptr<TaskGroup> tasks = std::make_shared<TaskGroup>();
  UniqueFd client, other_client;
  Signal has_replied;
};

TEST_F(RefusedLate, AReplyKeepsTheServerBusyUntilTheWriteTimeout) { loop.run(serve_a_full_socket()); }

TEST_F(RefusedLate, AStreamCanLearnOfItAtOnce) { loop.run(stream_to_a_full_socket()); }

TEST_F(RefusedLate, AWaitingStreamIsWoken) { loop.run(wait_for_the_refusal()); }

}  // namespace
}  // namespace weir::net

#include <atomic>

#include <gmock/gmock.h>

#include "platform/net/testing.hpp"

namespace weir::net {
namespace {

using testing::EndsWith;

Task<> write_two_pieces(Exchange& exchange) {
  const auto outlet = exchange.stream(200, {});
  outlet->write("0123456789");
  outlet->write("");
  outlet->write("z");
  if (exchange.request().path.at(0) == "whole") outlet->finish();
  co_return;
}

std::string streamed_for(std::string_view request_line) {
  const TestServer server{write_two_pieces};
  return RawPeer{server, std::string{request_line} + "\r\n\r\n"}.read_all();
}

TEST(Outlet, WritesAreChunksAndOnlyFinishEndsThem) {
  const std::string pieces = "chunked\r\nConnection: close\r\n\r\na\r\n0123456789\r\n1\r\nz\r\n";
  EXPECT_THAT(streamed_for("GET /whole HTTP/1.1"), EndsWith(pieces + "0\r\n\r\n<closed>"));
  EXPECT_THAT(streamed_for("GET /cut HTTP/1.1"), EndsWith(pieces + "<closed>"));
}

TEST(Outlet, AnHttp10ClientGetsNoChunksAndCanStillTellACut) {
  EXPECT_THAT(streamed_for("GET /whole HTTP/1.0"), EndsWith("\r\n\r\n0123456789z<closed>"));
  EXPECT_THAT(streamed_for("GET /cut HTTP/1.0"), EndsWith("<reset>"));
}

TEST(Outlet, HeadGetsOnlyTheHead) {
  EXPECT_THAT(streamed_for("HEAD /cut HTTP/1.1"), EndsWith("Connection: close\r\n\r\n<closed>"));
}

struct Flood {
  explicit Flood(int piece_bytes = 4096) : piece_bytes{piece_bytes} {}
  Task<> pour(std::unique_ptr<Outlet> outlet) {
    Signal changed;
    outlet->wake(&changed);
    while (written < (4 << 20) && !outlet->closed()) {
      if (outlet->blocked()) {
        ++pauses;
        co_await changed.wait();
      } else {
        outlet->write(std::string(piece_bytes, '~'));
        written += piece_bytes;
      }
    }
    outlet->finish();
    ended = true;
  }
  Task<> handle(Exchange& exchange) {
    pouring.start(pour(exchange.stream(200, {})));
    co_return;
  }

  const int piece_bytes;
  TaskGroup pouring;
  std::atomic<int> written = 0, pauses = 0;
  std::atomic<bool> ended = false;
  TestServer server{[this](Exchange& exchange) { return handle(exchange); }};
};

TEST(Outlet, AStalledReaderBlocksItEarlyAndLosesNothing) {
  // Small pieces pass through the loop's queue.
  for (const int piece_bytes : {4096, 512}) {
    Flood flood{piece_bytes};
    RawPeer client{flood.server, "GET / HTTP/1.1\r\n\r\n"};
    ASSERT_TRUE(eventually([&] { return flood.pauses > 0 && flood.server.http->stats().busy == 0; }));
    EXPECT_LT(flood.written, 1 << 20);
    EXPECT_EQ(std::ranges::count(client.read_all(), '~'), 4 << 20);
  }
}

TEST(Outlet, AHangUpWakesTheWriterAndFreesTheConnection) {
  Flood flood;
  RawPeer client{flood.server, "GET / HTTP/1.1\r\n\r\n"};
  ASSERT_TRUE(eventually([&] { return flood.pauses > 0; }));
  client.close();
  EXPECT_TRUE(eventually([&] { return flood.ended && flood.server.http->stats().connections == 0; }));
}

Task<> finish_with_a_backlog(Exchange& exchange, std::atomic<bool>& finished) {
  const auto outlet = exchange.stream(200, {});
  outlet->write(std::string(8 << 20, '~'));
  outlet->finish();
  Loop::current().post([&finished] { finished = true; });
  co_return;
}

TEST(Outlet, AFinishedOneIsBusyUntilItsLastByteIsOut) {
  std::atomic<bool> finished = false;
  const TestServer server{[&](Exchange& exchange) { return finish_with_a_backlog(exchange, finished); }};
  RawPeer client{server, "GET / HTTP/1.1\r\n\r\n"};
  ASSERT_TRUE(eventually([&] { return finished.load(); }));
  EXPECT_EQ(server.http->stats().busy, 1);
  EXPECT_TRUE(client.read_all().ends_with("~\r\n0\r\n\r\n<closed>"));
  EXPECT_TRUE(eventually([&] { return server.http->stats().busy == 0; }));
}

}  // namespace
}  // namespace weir::net

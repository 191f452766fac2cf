#include "platform/runtime/send_queue.hpp"

#include <gmock/gmock.h>

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/system_loop.hpp"

namespace weir::net {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class QueuedSends : public testing::Test, SendQueue::Socket {
 protected:
  bool add(std::string_view first, std::string_view second = "") {
    return queue.add(*this, std::array{first, second});
  }
  void on_send_due(std::string_view bytes) override { sent.emplace_back(bytes); }

  Task<> send_in_two_turns() {
    EXPECT_FALSE(add("first"));
    EXPECT_TRUE(add("a", "b"));
    EXPECT_FALSE(add(std::string(SendQueue::max_send_bytes, 'x'), "x"));
    EXPECT_TRUE(add("c"));
    EXPECT_THAT(sent, IsEmpty());
    co_await EndOfTurn{};
    EXPECT_THAT(sent, ElementsAre("ab", "c"));
    EXPECT_FALSE(add("first again"));
    queue.begin_turn();
    EXPECT_FALSE(add("lone"));
  }

  Task<> flood() {
    const std::string piece(SendQueue::max_send_bytes, 'x');
    for (std::size_t queued = 0; queued < 100;) {
      queued += add(piece) ? 1 : 0;
      EXPECT_LE((queued - sent.size()) * piece.size(), SendQueue::max_bytes);
    }
    co_await EndOfTurn{};
    EXPECT_EQ(sent, std::vector(100, piece));
  }

  SystemLoop loop;
  SendQueue queue{loop};
  std::vector<std::string> sent;
};

TEST_F(QueuedSends, AllSmallOnesButTheFirstGoInOrderWhenTheTurnEnds) { loop.run(send_in_two_turns()); }

TEST_F(QueuedSends, TheyGoSoonerRatherThanPassTheCeiling) { loop.run(flood()); }

}  // namespace
}  // namespace weir::net

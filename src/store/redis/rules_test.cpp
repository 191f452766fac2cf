#include <gmock/gmock.h>

#include "store/redis/keys.hpp"
#include "store/redis/replica_count.hpp"
#include "store/redis/server_info.hpp"
#include "store/redis/topology.hpp"
#include "store/remote/clock.hpp"

// The parts of the engine that need no server.
namespace weir::redis {
namespace {

TEST(RedisKeys, SlotsAreThoseOfTheClusterSpecification) { EXPECT_EQ(slot_of_tag("123456789"), 0x31C3U); }

TEST(RedisKeys, EachPartitionLiesInItsOwnShareOfTheSlots) {
  for (const Keys& keys : KeySpace{"weir", 0}) {
    EXPECT_EQ(keys.slot() / (slot_count / partition_count), keys.partition());
  }
}

TEST(RedisKeys, APrefixCannotTakeOverTheHashTag) { EXPECT_THROW(KeySpace("{a}", 0), std::runtime_error); }

TEST(RedisReplies, AReplyMayArriveAByteAtATime) {
  ReplyReader reader;
  for (const char byte : std::string_view{"*3\r\n$4\r\na\r\nb\r\n:-7\r\n$-1\r"}) {
    reader.feed({&byte, 1});
    ASSERT_FALSE(reader.next());
  }
  reader.feed("\n");
  const Reply reply = reader.next().value();
  EXPECT_EQ(reply[0].text, "a\r\nb");
  EXPECT_EQ(reply[1].number(), -7);
  EXPECT_TRUE(reply[2].is_nil());
}

TEST(RedisReplies, AnotherProtocolIsAnError) {
  ReplyReader reader;
  reader.feed("HTTP/1.1 400 Bad Request\r\n");
  EXPECT_THROW(reader.next(), std::runtime_error);
}

TEST(RedisReplies, ARedirectMayNameIpv6OrLeaveTheHostOut) {
  const Address sender{"here", 1};
  EXPECT_EQ(redirect_target("MOVED 3999 ::1:6381", sender), (Address{"::1", 6381}));
  EXPECT_EQ(redirect_target("ASK 3999 :6381", sender), (Address{"here", 6381}));
}

TEST(RedisServerInfo, AVersionBeforeSevenIsRefusedForGood) {
  const auto objection = [](const std::string& version) {
    return ServerInfo{"# Server\r\nredis_version:" + version +
                      "\r\nmaxmemory_policy:noeviction\r\nrole:master\r\n"}
        .objection(Mode::single);
  };
  EXPECT_TRUE(objection("6.2.14").value().lasting);
  EXPECT_THAT(objection("6.2.14").value().cause, ::testing::HasSubstr("6.2.14"));
  EXPECT_FALSE(objection("7.0.0"));
  EXPECT_FALSE(objection("10.0.0"));
}

TEST(RedisServerInfo, ItIsNearlyFullFromFourFifthsOfItsLimit) {
  EXPECT_FALSE(ServerInfo{"\nused_memory:799\r\nmaxmemory:1000\r\n"}.nearly_full());
  EXPECT_TRUE(ServerInfo{"\nused_memory:800\r\nmaxmemory:1000\r\n"}.nearly_full());
  EXPECT_FALSE(ServerInfo{"\nused_memory:800\r\nmaxmemory:0\r\n"}.nearly_full());
}

TEST(RedisServerInfo, ARestartFromASnapshotIsNoPromotion) {
  EXPECT_TRUE(ServerInfo{"\nmaster_replid2:0a1\r\ntotal_net_repl_input_bytes:9\r\n"}.promoted());
  EXPECT_FALSE(ServerInfo{"\nmaster_replid2:0a1\r\ntotal_net_repl_input_bytes:0\r\n"}.promoted());
  EXPECT_FALSE(ServerInfo{"\nmaster_replid2:000\r\ntotal_net_repl_input_bytes:9\r\n"}.promoted());
}

TEST(RedisReplicas, ARecordBindsOnlyTheMasterThatHadThem) {
  const auto record = ReplicaRecord::decode(ReplicaRecord{"a:1", "first", 2}.encode());
  EXPECT_EQ(record.count_for({"alias:1", "first", true}), 2U);
  EXPECT_EQ(record.count_for({"a:1", "restarted", false}), 2U);
  EXPECT_EQ(record.count_for({"a:1", "next", true}), 0U);
  EXPECT_EQ(record.count_for({"b:1", "other", false}), 0U);
  EXPECT_EQ(ReplicaRecord::decode("").count, 0U);
}

TEST(RedisReplicas, AMissingOneCountsWhileItCouldBePromoted) {
  for (const Mode mode : {Mode::sentinel, Mode::cluster}) {
    EXPECT_EQ(replicas_to_expect({2, 1, 1h, 2}, mode), 2U);
    EXPECT_EQ(replicas_to_expect({2, 1, 1h, std::nullopt}, mode), 2U);
    EXPECT_EQ(replicas_to_expect({2, 1, 1s, 1}, mode), 2U);
    EXPECT_EQ(replicas_to_expect({2, 1, 5s, 1}, mode), 1U);
  }
  EXPECT_EQ(replicas_to_expect({2, 1, 29s}, Mode::single), 2U);
  EXPECT_EQ(replicas_to_expect({2, 1, 30s}, Mode::single), 1U);
}

TEST(RedisReplicas, TheLastAlwaysCountsAndANewOneOnlyOnceReached) {
  for (const Mode mode : {Mode::single, Mode::sentinel, Mode::cluster}) {
    EXPECT_EQ(replicas_to_expect({2, 0, 1h, 0}, mode), 1U);
    EXPECT_EQ(replicas_to_expect({0, 0, 1h, 1}, mode), 0U);
    EXPECT_EQ(replicas_to_expect({1, 2, 0s, 1}, mode), 2U);
  }
}

TEST(RedisClock, ItFollowsRedisButNotASlowReply) {
  remote::Clock clock;
  const BootTime start{100s};
  const Time reading{5000s};
  clock.correct(start, reading, start);
  EXPECT_EQ(clock.at(start + 1s), reading + 1s);
  clock.correct(start + 1s, reading + 1100ms, start + 3s);
  EXPECT_EQ(clock.at(start + 4s), reading + 4s);
  EXPECT_EQ(clock.age(start + 4s), 3s);
}

}  // namespace
}  // namespace weir::redis

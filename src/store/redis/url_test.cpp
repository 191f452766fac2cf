#include "store/redis/url.hpp"

#include <gmock/gmock.h>

namespace weir::redis {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

TEST(RedisUrl, AHostIsEnough) {
  const Url url = parse_url("redis://cache");
  EXPECT_EQ(url.mode, Mode::single);
  EXPECT_FALSE(url.tls);
  EXPECT_THAT(url.addresses, ElementsAre(Address{"cache", 6379}));
  EXPECT_EQ(url.database, 0U);
}

TEST(RedisUrl, ASentinelUrlNamesSentinelsMasterAndDatabase) {
  const Url url = parse_url("rediss+sentinel://weir:pw@a,[::1]:7000/jobs/3");
  EXPECT_EQ(url.mode, Mode::sentinel);
  EXPECT_TRUE(url.tls);
  EXPECT_EQ(url.user, "weir");
  EXPECT_EQ(url.password, "pw");
  EXPECT_THAT(url.addresses, ElementsAre(Address{"a", 26379}, Address{"::1", 7000}));
  EXPECT_EQ(url.master, "jobs");
  EXPECT_EQ(url.database, 3U);
}

TEST(RedisUrl, AClusterUrlListsNodes) {
  const Url url = parse_url("redis+cluster://a:1,b:2/\r\n");
  EXPECT_EQ(url.mode, Mode::cluster);
  EXPECT_THAT(url.addresses, ElementsAre(Address{"a", 1}, Address{"b", 2}));
}

TEST(RedisUrl, APasswordMayBeEscapedOrPasted) {
  EXPECT_EQ(parse_url("redis://:a%40b%25@host").password, "a@b%");
  EXPECT_EQ(parse_url("redis://:a/b+c@d:e=@host").password, "a/b+c@d:e=");
  EXPECT_EQ(parse_url("redis://alone@host").password, "alone");
}

TEST(RedisUrl, AMistakeIsNamedAndThePasswordIsNot) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"http://:hunter2@host", "must start with"},
      {"redis:hunter2@host", "must start with"},
      {"redis://:hunter2@", "lacks a host"},
      {"redis://weir:hunter2", "port"},
      {"redis://:hunter2@host:65536", "port"},
      {"redis://:hunter2@::1", "brackets"},
      {"redis://:hunter2%@host", "%25"},
      {"redis://:hunter2@a,b", "several servers"},
      {"redis://host/hunter2", "database"},
      {"redis://host?password=hunter2", "query"},
      {"redis+sentinel://:hunter2@a", "name the master"},
      {"redis+cluster://:hunter2@a/1", "only 0"},
  };
  for (const auto& [url, cause] : mistakes) {
    EXPECT_THAT([&] { parse_url(url); },
                ThrowsMessage<std::runtime_error>(AllOf(HasSubstr(cause), Not(HasSubstr("hunter2")))))
        << url;
  }
}

}  // namespace
}  // namespace weir::redis

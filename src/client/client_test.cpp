#include <gtest/gtest.h>

#include "client/endpoint.hpp"
#include "client/retry.hpp"

namespace weir::client {
namespace {

TEST(Endpoint, OnlyThisMachineCountsAsLoopback) {
  for (const char* url :
       {"http://127.0.0.1:7480", "https://127.9.9.9", "http://[::1]:1", "http://localhost"}) {
    EXPECT_TRUE(is_loopback(*net::Url::parse(url))) << url;
  }
  for (const char* url : {"http://192.0.2.1", "http://127.0.0.1.example.com", "http://localhost.example.com",
                          "http://127.0.0.1@example.com", "http://[2001:db8::1]"}) {
    EXPECT_FALSE(is_loopback(*net::Url::parse(url))) << url;
  }
}

TEST(Backoff, DoublesToItsCeilingAndStartsOverAfterAReset) {
  Backoff backoff{300ms};
  EXPECT_EQ(backoff.next(0), 50ms);
  EXPECT_EQ(backoff.next(0.5), 150ms);
  EXPECT_EQ(backoff.next(0), 150ms);
  EXPECT_EQ(backoff.next(0), 150ms);
  backoff.reset();
  EXPECT_EQ(backoff.next(0), 50ms);
}

TEST(Backoff, NeverComesBackSoonerThanTheServerAsked) {
  Problem busy{503, "overloaded", ""};
  busy.retry_after = 7s;
  EXPECT_GT(Backoff{1s}.after(busy), 7s);
}

TEST(Retry, AProxysNotFoundMayPassButWeirsDoesNot) {
  EXPECT_TRUE(is_passing({404, "unexpected_reply", ""}));
  EXPECT_FALSE(is_passing({404, "not_found", ""}));
  EXPECT_FALSE(is_passing({409, "lease_lost", ""}));
}

}  // namespace
}  // namespace weir::client

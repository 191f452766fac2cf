#include "net/url.hpp"

#include <gtest/gtest.h>

namespace weir::net {
namespace {

TEST(Url, IsTakenApartAndPutTogether) {
  const Url url = *Url::parse("HTTPS://me:p%40ss@[::1]:8443/a%20b?c=d#e");
  EXPECT_EQ(url.password, "p@ss");
  EXPECT_EQ(url.host, "::1");
  EXPECT_EQ(url.origin() + url.target(), "https://[::1]:8443/a%20b?c=d");

  const Url bare = *Url::parse("https://example.com");
  EXPECT_EQ(bare.port, 443);
  EXPECT_EQ(bare.origin() + bare.target(), "https://example.com/");
}

TEST(Url, NeedsASchemeAHostAndAPortInRange) {
  for (const char* text : {"", "localhost:7480", "http://", "http://a b", "http://a:65536"}) {
    EXPECT_FALSE(Url::parse(text)) << text;
  }
}

}  // namespace
}  // namespace weir::net

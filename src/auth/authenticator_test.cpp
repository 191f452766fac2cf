#include "auth/authenticator.hpp"

#include <gmock/gmock.h>

#include "auth/claims.hpp"
#include "auth/signer.hpp"
#include "net/loop.hpp"

namespace weir {
namespace {

constexpr Time noon{std::chrono::seconds{2'000'000'000}};

Settings with_secrets(std::vector<std::string> secrets) {
  return {.auth = {.token_secret = std::move(secrets)}};
}
const std::string old_secret(32, 'o'), new_secret(32, 'n');

TEST(Authenticator, AMintedTokenSaysWhoItIsForUntilItsLeewayEnds) {
  const LiveSettings settings{with_secrets({old_secret})};
  Authenticator authenticator{settings};
  Loop loop;
  Principal holder{.user = {"acme", "ann"}, .session = "tab", .scopes = {"a", "b"}, .expires = noon + 1min};
  const std::string token = authenticator.mint(holder, noon);

  *holder.expires += token_leeway;
  EXPECT_EQ(loop.run(authenticator.authenticate(token, *holder.expires - 1ms)), holder);
  EXPECT_THROW(loop.run(authenticator.authenticate(token, *holder.expires)), Problem);
}

TEST(Signer, ASignatureHoldsForOnePurposeWhileItsSecretIsListed) {
  LiveSettings settings{with_secrets({old_secret})};
  const Signer signer{settings};
  const std::string signature = signer.sign("link", "text");
  settings.replace(with_secrets({new_secret, old_secret}));
  EXPECT_TRUE(signer.verify("link", "text", signature));
  EXPECT_FALSE(signer.verify("session", "text", signature));
  EXPECT_FALSE(signer.verify("link", "other", signature));
  settings.replace(with_secrets({new_secret}));
  EXPECT_FALSE(signer.verify("link", "text", signature));
}

TEST(Claims, AreReadAsIssuersWriteThem) {
  const AuthSettings auth{.issuer = "us", .audience = "weir"};
  const Principal principal = read_claims(
      R"({"sub":42,"exp":3e9,"iss":"us","aud":["other","weir"],"scp":["a","b"]})", auth, true, noon);
  EXPECT_EQ(principal.user.name, "42");
  EXPECT_THAT(principal.scopes, testing::ElementsAre("a", "b"));
}

TEST(Claims, ThatWouldWidenATokenOrBreakAKeyAreRefused) {
  for (const std::string_view claims :
       {R"({"sub":"ann"})", R"({"sub":"","exp":3e9})", R"({"sub":"ann","exp":3e9,"job":""})",
        R"({"sub":"a\u001fb","exp":3e9})", R"({"sub":"ann","exp":3e9,"tenant":["x"]})"}) {
    EXPECT_THAT([&] { read_claims(claims, {}, false, noon); },
                testing::Throws<Problem>(testing::Field(&Problem::status, 401)))
        << claims;
  }
}

}  // namespace
}  // namespace weir

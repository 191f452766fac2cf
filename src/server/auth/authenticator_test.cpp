#include "server/auth/authenticator.hpp"

#include <gmock/gmock.h>

#include "platform/base/problem.hpp"
#include "platform/runtime/loop.hpp"
#include "platform/runtime/system_loop.hpp"
#include "server/auth/signer.hpp"

namespace weir {
namespace {

constexpr Time issued{std::chrono::seconds{2'000'000'000}};

Settings with_secrets(std::vector<std::string> secrets) {
  return {.auth = {.token_secret = std::move(secrets)}};
}
const std::string old_secret(32, 'o'), new_secret(32, 'n');

TEST(Authenticator, AMintedTokenSaysWhoItIsForUntilItsLeewayEnds) {
  const LiveSettings settings{with_secrets({old_secret})};
  Authenticator authenticator{settings};
  SystemLoop loop;
  Principal holder{.user = {"acme", "ann"}, .session = "tab", .scopes = {"a", "b"}, .expires = issued + 1min};
  const std::string token = authenticator.mint(holder, issued);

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

}  // namespace
}  // namespace weir

#include "auth/authenticator.hpp"

#include "auth/claims.hpp"
#include "auth/issuer_keys.hpp"
#include "base/crypto.hpp"

namespace weir {
namespace {

std::optional<Role> role_of_key(std::string_view credential, const AuthSettings& auth) {
  for (const auto& [role, keys] : {std::pair{Role::admin, &auth.admin_key},
                                   {Role::app, &auth.app_key},
                                   {Role::worker, &auth.worker_key},
                                   {Role::monitor, &auth.monitor_key}}) {
    if (std::ranges::any_of(*keys, [&](const std::string& key) { return same_secret(key, credential); }))
      return role;
  }
  return std::nullopt;
}

}  // namespace

Authenticator::Authenticator(const LiveSettings& settings)
    : settings_{settings}, issuer_keys_{std::make_unique<IssuerKeys>()} {}

Authenticator::~Authenticator() = default;

Task<Principal> Authenticator::authenticate(std::string_view credential, Time now) {
  const auto settings = settings_.get();
  const AuthSettings& auth = settings->auth;
  if (const auto role = role_of_key(credential, auth)) co_return Principal{.role = *role};

  const auto header = jws::read_header(credential);
  if (!header) throw unauthorized("this is neither a known key nor a token");
  if (header->algorithm == "HS256") {
    for (const std::string& secret : auth.token_secret) {
      if (const auto claims = jws::verify(credential, jws::secret_key(secret)))
        co_return read_claims(*claims, auth, false, now);
    }
  } else if (!auth.jwks.empty() && (header->algorithm == "RS256" || header->algorithm == "ES256")) {
    const auto keys = co_await issuer_keys_->get(auth.jwks, header->key_id);
    for (const jws::Key& key : *keys) {
      if (!header->key_id.empty() && header->key_id != key.id) continue;
      if (const auto claims = jws::verify(credential, key)) co_return read_claims(*claims, auth, true, now);
    }
  }
  throw unauthorized("the token's signature is not one that Weir accepts");
}

std::string Authenticator::mint(const Principal& principal, Time now) const {
  const auto settings = settings_.get();
  return jws::sign(write_claims(principal, settings->auth, now),
                   jws::secret_key(settings->auth.token_secret.at(0)));
}

}  // namespace weir

#include "auth/authenticator.hpp"

#include <cjose/cjose.h>

#include "base/crypto.hpp"
#include "base/json.hpp"

namespace weir {

class IssuerKeys {};

namespace {

using Jwk = std::unique_ptr<cjose_jwk_t, decltype(&cjose_jwk_release)>;
using Jws = std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)>;

Problem unauthorized(std::string detail) { return {401, "unauthorized", std::move(detail)}; }

Jwk secret_key(const std::string& secret) {
  return {
      cjose_jwk_create_oct_spec(reinterpret_cast<const std::uint8_t*>(secret.data()), secret.size(), nullptr),
      cjose_jwk_release};
}

std::string verified_claims(std::string_view token, const AuthSettings& auth) {
  for (const std::string& secret : auth.token_secret) {
    const Jws jws{cjose_jws_import(token.data(), token.size(), nullptr), cjose_jws_release};
    if (!jws) break;
    const char* alg = cjose_header_get(cjose_jws_get_protected(jws.get()), CJOSE_HDR_ALG, nullptr);
    if (alg == nullptr || std::string_view{alg} != "HS256") break;
    std::uint8_t* claims = nullptr;
    std::size_t size = 0;
    if (cjose_jws_verify(jws.get(), secret_key(secret).get(), nullptr) &&
        cjose_jws_get_plaintext(jws.get(), &claims, &size, nullptr)) {
      return {reinterpret_cast<const char*>(claims), size};
    }
  }
  throw unauthorized("this is not a valid key or token");
}

}  // namespace

Authenticator::Authenticator(const LiveSettings& settings) : settings_{settings} {}
Authenticator::~Authenticator() = default;

Task<Principal> Authenticator::authenticate(std::string_view credential, Time now) {
  const auto settings = settings_.get();
  const AuthSettings& auth = settings->auth;
  for (const auto& [role, keys] : {std::pair{Role::admin, &auth.admin_key},
                                   {Role::app, &auth.app_key},
                                   {Role::worker, &auth.worker_key},
                                   {Role::monitor, &auth.monitor_key}}) {
    for (const std::string& key : *keys) {
      if (same_secret(key, credential)) co_return Principal{.role = role};
    }
  }
  const std::string text = verified_claims(credential, auth);
  Principal principal;
  try {
    const json::Object claims{text, "the token"};
    principal = {
        .user = {claims.string(auth.tenant_claim).value_or(""), claims.required_string(auth.user_claim)},
        .session = claims.string("sid").value_or(""),
        .job = claims.string("job").value_or(""),
        .expires =
            Time{std::chrono::seconds{claims.integer("exp", 0, 1LL << 40).value_or(0)}} + token_leeway};
    check_name("user", principal.user.name);
    check_name("tenant", principal.user.tenant);
    const std::string scope = claims.string("scope").value_or("");
    for (std::string_view rest = scope; !rest.empty();) principal.scopes.emplace_back(take_until(rest, ' '));
  } catch (const Problem& problem) {
    throw unauthorized(problem.detail);
  }
  if (principal.expires <= now) throw unauthorized("the token has expired");
  co_return principal;
}

std::string Authenticator::mint(const Principal& principal, Time now) const {
  const auto settings = settings_.get();
  const AuthSettings& auth = settings->auth;
  std::string scope;
  for (const std::string& each : principal.scopes) scope += (scope.empty() ? "" : " ") + each;
  const std::string claims =
      json::Writer{}
          .add(auth.user_claim, principal.user.name)
          .add_if(auth.tenant_claim, principal.user.tenant)
          .add_if("sid", principal.session)
          .add_if("job", principal.job)
          .add_if("scope", scope)
          .add("exp",
               std::chrono::ceil<std::chrono::seconds>(principal.expires.value_or(now + auth.token_ttl))
                   .time_since_epoch()
                   .count())
          .finish();
  const std::unique_ptr<cjose_header_t, decltype(&cjose_header_release)> header{cjose_header_new(nullptr),
                                                                                cjose_header_release};
  cjose_header_set(header.get(), CJOSE_HDR_ALG, CJOSE_HDR_ALG_HS256, nullptr);
  const Jws jws{cjose_jws_sign(secret_key(auth.token_secret.at(0)).get(), header.get(),
                               reinterpret_cast<const std::uint8_t*>(claims.data()), claims.size(), nullptr),
                cjose_jws_release};
  const char* token = nullptr;
  if (!jws || !cjose_jws_export(jws.get(), &token, nullptr))
    throw std::runtime_error{"a token could not be signed"};
  return token;
}

}  // namespace weir

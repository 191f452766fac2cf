#include "auth/claims.hpp"

#include <fmt/format.h>

#include "base/json.hpp"

namespace weir {
namespace {

std::optional<Time> time_claim(const json::Object& claims, std::string_view name) {
  constexpr double year_9999 = 253'402'300'799;
  const auto seconds = claims.number(name);
  if (!seconds) return std::nullopt;
  return Time{std::chrono::duration_cast<Duration>(
      std::chrono::duration<double>{std::clamp(*seconds, 0.0, year_9999)})};
}

// Issuers write `aud` and the scopes as one string or as a list.
std::vector<std::string> list_claim(const json::Object& claims, std::string_view name) {
  if (claims.raw(name).value_or("").starts_with('"')) return {*claims.string(name)};
  return claims.strings(name).value_or(std::vector<std::string>{});
}

// Many back ends number their users.
std::string name_claim(const json::Object& claims, std::string_view name) {
  const std::string_view raw = claims.raw(name).value_or("");
  std::string text = parse_number<std::int64_t>(raw) ? std::string{raw} : claims.string(name).value_or("");
  check_name(name, text);
  return text;
}

Principal principal_of(const json::Object& claims, const AuthSettings& auth, bool from_issuer, Time now) {
  const auto expires = time_claim(claims, "exp");
  if (!expires) throw invalid("the token has no `exp`");
  if (*expires + token_leeway <= now) throw invalid("the token has expired");
  if (time_claim(claims, "nbf") > now + token_leeway) throw invalid("the token is not valid yet");
  if (from_issuer && claims.string("iss") != auth.issuer)
    throw invalid("the token's `iss` is not auth.issuer");
  if (from_issuer && std::ranges::count(list_claim(claims, "aud"), auth.audience) == 0) {
    throw invalid("the token's `aud` does not hold auth.audience");
  }

  Principal principal{.user = {name_claim(claims, auth.tenant_claim), name_claim(claims, auth.user_claim)},
                      .session = name_claim(claims, "sid"),
                      .job = name_claim(claims, "job"),
                      .expires = *expires + token_leeway};
  if (principal.user.name.empty()) throw invalid(fmt::format("the token has no `{}`", auth.user_claim));
  // An empty one would widen the token from one job to all.
  if (claims.raw("job") && principal.job.empty()) throw claims.wrong("job", "a job's id");
  for (const std::string& scopes : list_claim(claims, claims.raw("scope") ? "scope" : "scp")) {
    for (std::string_view rest = trim(scopes); !rest.empty(); rest = trim(rest))
      principal.scopes.emplace_back(take_until(rest, ' '));
  }
  return principal;
}

}  // namespace

Principal read_claims(std::string_view json, const AuthSettings& auth, bool from_issuer, Time now) try {
  return principal_of(json::Object{json, "the token"}, auth, from_issuer, now);
} catch (const Problem& problem) {
  throw unauthorized(problem.detail);
}

std::string write_claims(const Principal& principal, const AuthSettings& auth, Time now) {
  const auto expires =
      std::chrono::ceil<std::chrono::seconds>(principal.expires.value_or(now + auth.token_ttl));
  return json::Writer{}
      .add(auth.user_claim, principal.user.name)
      .add_if(auth.tenant_claim, principal.user.tenant)
      .add_if("sid", principal.session)
      .add_if("job", principal.job)
      .add_if("scope", fmt::to_string(fmt::join(principal.scopes, " ")))
      .add("exp", expires.time_since_epoch().count())
      .finish();
}

}  // namespace weir

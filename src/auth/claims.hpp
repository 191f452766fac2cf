#pragma once

#include "auth/principal.hpp"
#include "base/problem.hpp"
#include "config/settings.hpp"

// What a user token says, once its signature is known to be good.
namespace weir {

inline Problem unauthorized(std::string detail) { return {401, "unauthorized", std::move(detail)}; }

// Throws a 401. A token `from_issuer` must also name the configured issuer and audience.
Principal read_claims(std::string_view json, const AuthSettings& auth, bool from_issuer, Time now);
std::string write_claims(const Principal& principal, const AuthSettings& auth, Time now);

}  // namespace weir

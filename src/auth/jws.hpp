#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct _cjose_jwk_int;  // NOLINT(bugprone-reserved-identifier): cjose's name for it.

// Signed tokens, by way of cjose.
namespace weir::jws {

// A key serves one algorithm, so a token cannot choose how its signature is checked.
struct Key {
  std::string algorithm, id;
  std::shared_ptr<_cjose_jwk_int> jwk;
};

Key secret_key(std::string_view secret);
// Nothing unless the JWK is an RS256 or ES256 key for signatures.
std::optional<Key> public_key(std::string_view jwk);

// What a token says of itself, unverified.
struct Header {
  std::string algorithm, key_id;
};
std::optional<Header> read_header(std::string_view token);

// The claims, if the key signed them.
std::optional<std::string> verify(std::string_view token, const Key& key);
std::string sign(std::string_view claims, const Key& key);

}  // namespace weir::jws

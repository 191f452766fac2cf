#include "auth/jws.hpp"

#include <cjose/cjose.h>

#include "base/crypto.hpp"
#include "base/json.hpp"

namespace weir::jws {
namespace {

using Jws = std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)>;

const std::uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}

}  // namespace

Key secret_key(std::string_view secret) {
  return {.algorithm = "HS256",
          .jwk = {cjose_jwk_create_oct_spec(bytes_of(secret), secret.size(), nullptr), cjose_jwk_release}};
}

std::optional<Key> public_key(std::string_view jwk) {
  const json::Object fields{jwk, "a key"};
  const bool is_rsa = fields.string("kty") == "RSA";
  if (!is_rsa && (fields.string("kty") != "EC" || fields.string("crv") != "P-256")) return std::nullopt;
  const std::string algorithm = is_rsa ? "RS256" : "ES256";
  if (fields.string("alg").value_or(algorithm) != algorithm || fields.string("use").value_or("sig") != "sig")
    return std::nullopt;

  cjose_jwk_t* imported = cjose_jwk_import(jwk.data(), jwk.size(), nullptr);
  if (imported == nullptr) return std::nullopt;
  return Key{algorithm, fields.string("kid").value_or(""), {imported, cjose_jwk_release}};
}

std::optional<Header> read_header(std::string_view token) try {
  const auto text = from_base64(take_until(token, '.'));
  if (!text || token.empty()) return std::nullopt;
  const json::Object header{*text};
  if (header.has("crit")) return std::nullopt;  // It demands an extension, and Weir knows none.
  return Header{header.required_string("alg"), header.string("kid").value_or("")};
} catch (const Problem&) {
  return std::nullopt;
}

std::optional<std::string> verify(std::string_view token, const Key& key) {
  const Jws jws{cjose_jws_import(token.data(), token.size(), nullptr), cjose_jws_release};
  const char* algorithm =
      jws ? cjose_header_get(cjose_jws_get_protected(jws.get()), CJOSE_HDR_ALG, nullptr) : nullptr;
  std::uint8_t* claims = nullptr;
  std::size_t size = 0;
  if (algorithm == nullptr || algorithm != key.algorithm ||
      !cjose_jws_verify(jws.get(), key.jwk.get(), nullptr) ||
      !cjose_jws_get_plaintext(jws.get(), &claims, &size, nullptr)) {
    return std::nullopt;
  }
  return std::string{reinterpret_cast<const char*>(claims), size};
}

std::string sign(std::string_view claims, const Key& key) {
  const std::unique_ptr<cjose_header_t, decltype(&cjose_header_release)> header{cjose_header_new(nullptr),
                                                                                cjose_header_release};
  cjose_header_set(header.get(), CJOSE_HDR_ALG, key.algorithm.c_str(), nullptr);
  cjose_header_set(header.get(), "typ", "JWT", nullptr);
  const Jws jws{cjose_jws_sign(key.jwk.get(), header.get(), bytes_of(claims), claims.size(), nullptr),
                cjose_jws_release};
  const char* token = nullptr;
  if (!jws || !cjose_jws_export(jws.get(), &token, nullptr))
    throw std::runtime_error{"a token could not be signed"};
  return token;
}

}  // namespace weir::jws

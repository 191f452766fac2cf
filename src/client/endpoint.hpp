#pragma once

#include <string>

#include "net/url.hpp"

namespace weir::client {

inline constexpr std::string_view default_url = "http://127.0.0.1:7480";

struct Endpoint {
  std::string url;
  std::string key;  // A key or a user token; empty for none.
};

// From WEIR_URL and WEIR_KEY. Without the latter, a server on this machine is given the default store's key.
// Throws config::Error.
Endpoint endpoint_from_environment();
// The same for another address. Errors call it `what`.
Endpoint endpoint_at(std::string address, std::string_view what);

bool is_loopback(const net::Url& url);

}  // namespace weir::client

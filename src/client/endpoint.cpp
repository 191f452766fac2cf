#include "client/endpoint.hpp"

#include <cstdlib>

#include "base/text.hpp"
#include "config/secrets.hpp"
#include "net/ip.hpp"

namespace weir::client {
namespace {

// Trimmed, since values often come from files that end in a line break.
std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return std::string{trim(value ? value : "")};
}

}  // namespace

bool is_loopback(const net::Url& url) {
  const auto holds_host = [&](std::string_view range) { return net::Cidr::parse(range)->contains(url.host); };
  return url.host == "localhost" || holds_host("127.0.0.0/8") || holds_host("::1");
}

Endpoint endpoint_from_environment() {
  Endpoint endpoint{.url = variable("WEIR_URL"), .key = variable("WEIR_KEY")};
  if (endpoint.url.empty()) endpoint.url = default_url;
  while (endpoint.url.ends_with('/')) endpoint.url.pop_back();

  const auto url = net::Url::parse(endpoint.url);
  if (!url || !url->is_http()) {
    throw config::Error{"WEIR_URL must be an http:// or https:// address, such as " +
                        std::string{default_url}};
  }
  if (endpoint.key.find_first_of("\r\n") != std::string::npos)
    throw config::Error{"WEIR_KEY must be one line"};
  if (endpoint.key.empty() && is_loopback(*url)) {
    endpoint.key = config::default_admin_key(config::process_environment()).value_or("");
  }
  return endpoint;
}

}  // namespace weir::client

#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::redis {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const;
  auto operator<=>(const Address&) const = default;
};

enum class Mode { single, sentinel, cluster };

struct Url {
  Mode mode = Mode::single;
  bool tls = false;
  std::string user, password;
  std::vector<Address> addresses;  // The server, the Sentinels, or some of the Cluster's nodes.
  std::string master;              // The name by which the Sentinels know it.
  unsigned database = 0;
};

// Throws std::runtime_error. A mistake can put the password in any part of a URL, so no part is quoted.
Url parse_url(std::string_view text);

}  // namespace weir::redis

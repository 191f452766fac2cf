#pragma once

#include "harness/context.hpp"
#include "platform/base/json_edit.hpp"
#include "platform/net/http_client.hpp"

namespace weir::simulator {

// Calls Weir under one credential, and checks the form of each refusal.
class Caller {
 public:
  Caller(Context& context, std::string credential, const std::string& url = fleet_url);

  // Nothing if no whole reply came.
  Task<std::optional<net::Response>> try_once(net::ClientRequest request);
  // Tries again after a broken connection, a 429 or a 503, up to so many times in all.
  Task<std::optional<net::Response>> insist(net::ClientRequest request, int tries = 8);
  // For a call that must succeed in the end. Gives its body.
  Task<std::string> demand(net::ClientRequest request);
  // Null if the reply's head did not come. The body of a refusal has been read.
  Task<std::unique_ptr<net::ResponseStream>> open(net::ClientRequest request);

 private:
  Context& context_;
  net::HttpClient http_;
};

inline bool has_succeeded(const std::optional<net::Response>& reply) {
  return reply && reply->status / 100 == 2;
}

// Nothing once the connection has broken or been silent for too long, and an empty text at the body's end.
Task<std::optional<std::string>> read_piece(net::ResponseStream& stream);

struct Account {
  model::UserKey key;
  std::string tenant, name;
  std::unique_ptr<Caller> caller;  // With a token of theirs.
};

}  // namespace weir::simulator

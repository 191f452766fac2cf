#pragma once

#include "harness/context.hpp"
#include "platform/net/http_server.hpp"

namespace weir::simulator {

// Takes the replicas' spans, and refuses some of them.
class TraceCollector {
 public:
  explicit TraceCollector(Context& context);

 private:
  Task<> receive(net::Exchange& exchange);
  void check(std::string_view span) const;

  Context& context_;
  std::unique_ptr<net::HttpServer> server_;
};

}  // namespace weir::simulator

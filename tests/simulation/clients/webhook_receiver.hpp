#pragma once

#include "harness/context.hpp"
#include "platform/net/http_server.hpp"

namespace weir::simulator {

// Takes Weir's webhooks, and refuses some of them.
class WebhookReceiver {
 public:
  explicit WebhookReceiver(Context& context);

  // Once every job has been erased, it must have heard how each one ended.
  void check_all_delivered() const;

 private:
  Task<> receive(net::Exchange& exchange);

  Context& context_;
  std::set<std::string> delivered_;  // The ids of final events.
  std::unique_ptr<net::HttpServer> server_;
};

}  // namespace weir::simulator

#pragma once

#include "harness/context.hpp"
#include "platform/net/http_server.hpp"

namespace weir::simulator {

// Takes Weir's webhooks, and refuses some of them.
class WebhookReceiver {
 public:
  explicit WebhookReceiver(Context& context);

  [[nodiscard]] std::size_t times_told(const std::string& job) const;
  // Weir has promised to tell of the job's end more often than this.
  void expect_more(const std::string& job, std::size_t times_told);
  // Once every job has been erased, it must have heard how each one ended.
  void check_all_delivered() const;

 private:
  Task<> receive(net::Exchange& exchange);

  Context& context_;
  std::set<std::string> delivered_;                                     // The ids of final events.
  std::map<std::string, std::size_t> times_told_, told_before_resend_;  // Of its end, by job.
  std::unique_ptr<net::HttpServer> server_;
};

}  // namespace weir::simulator

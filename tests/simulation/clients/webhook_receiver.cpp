#include "clients/webhook_receiver.hpp"

#include "platform/base/json_edit.hpp"

namespace weir::simulator {

WebhookReceiver::WebhookReceiver(Context& context)
    : context_{context},
      server_{net::HttpServer::listen({.listen = webhook_address}, std::array{context.loop.get()},
                                      std::bind_front(&WebhookReceiver::receive, this))} {
  server_->start();
}

Task<> WebhookReceiver::receive(net::Exchange& exchange) {
  const json::Object body{co_await exchange.body(SIZE_MAX, "")};
  const std::string job = body.required_string("job"), type = body.required_string("type");
  if (context_.strikes(Fault::webhook_refused, 0.15, job)) co_return exchange.respond({.status = 500});
  if (const auto id = body.string("id")) {
    const model::Event* stored = context_.ledger.find_event(*id);
    require(stored != nullptr && stored->is_final() && stored->job == job && stored->type == type,
            property::one_end, "a webhook says {} of {}, which is not how it ended", type, job);
    delivered_.insert(*id);
    ++times_told_[job];
  }
  exchange.respond({.status = 204});
}

std::size_t WebhookReceiver::times_told(const std::string& job) const {
  return times_told_.contains(job) ? times_told_.at(job) : 0;
}

void WebhookReceiver::expect_more(const std::string& job, std::size_t times_told) {
  told_before_resend_[job] = times_told;
}

void WebhookReceiver::check_all_delivered() const {
  for (const auto& [id, job] : context_.ledger.history().jobs) {
    // A child goes with its parent, whatever it owes.
    if (!job.parent.empty() || context_.ledger.was_erasure_asked(job)) continue;
    require(delivered_.contains(job.last_event->id), property::durability, "no webhook told of the end of {}",
            id);
    require(!told_before_resend_.contains(id) || times_told(id) > told_before_resend_.at(id) ||
                job.outlived_lost_tail,
            property::durability, "the resend of {} was acknowledged, and no webhook followed", id);
  }
}

}  // namespace weir::simulator

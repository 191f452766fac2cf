#include "clients/trace_collector.hpp"

#include "platform/base/json_edit.hpp"

namespace weir::simulator {
namespace {

std::string attribute_of(std::string_view span, std::string_view key) {
  for (const std::string_view attribute : json::elements_of(json::member_at(span, {"attributes"}))) {
    if (json::text_at(attribute, {"key"}) == key) return json::text_at(attribute, {"value", "stringValue"});
  }
  return {};
}

}  // namespace

TraceCollector::TraceCollector(Context& context)
    : context_{context},
      server_{net::HttpServer::listen({.listen = collector_address}, std::array{context.loop.get()},
                                      std::bind_front(&TraceCollector::receive, this))} {
  server_->start();
}

Task<> TraceCollector::receive(net::Exchange& exchange) {
  const std::string_view body = co_await exchange.body(SIZE_MAX, "");
  if (context_.strikes(Fault::spans_refused, 0.15, "collector"))
    co_return exchange.respond({.status = context_.dice.one_of({400, 503})});
  require(body.find("secret") == std::string_view::npos, property::privacy, "a span holds a worker's text");
  for (const std::string_view resource : json::elements_of(json::member_at(body, {"resourceSpans"}))) {
    for (const std::string_view scope : json::elements_of(json::member_at(resource, {"scopeSpans"}))) {
      for (const std::string_view span : json::elements_of(json::member_at(scope, {"spans"}))) check(span);
    }
  }
  exchange.respond({.status = 200, .body = "{}"});
}

void TraceCollector::check(std::string_view span) const {
  const std::string job = attribute_of(span, "weir.job.id"), status = attribute_of(span, "weir.status");
  context_.ledger.check_trace(job, json::text_at(span, {"traceId"}));
  const auto is_told = [&](const model::Event* ending) { return ending->type == "job." + status; };
  require(status.empty() || std::ranges::any_of(context_.ledger.endings_of(job), is_told), property::one_end,
          "a span says that {} is {}, which is not how it ended", job, status);
}

}  // namespace weir::simulator

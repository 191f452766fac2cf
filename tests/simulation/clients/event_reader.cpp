#include "clients/event_reader.hpp"

#include "platform/net/sse_parser.hpp"

namespace weir::simulator {
namespace {

constexpr const char* modern_revision = "2026-07-28";

}  // namespace

EventReader::EventReader(Context& context, Account& account, std::string name, Transport transport,
                         std::string job, std::string cursor)
    : context_{context},
      caller_{*account.caller},
      name_{std::move(name)},
      transport_{transport},
      job_{std::move(job)},
      cursor_{std::move(cursor)},
      check_{context.ledger, name_, account.key, job_, cursor_} {
  constexpr EnumNames<Transport, 5> transports{{"SSE", "NDJSON", "polling", "an MCP stream", "MCP polling"}};
  context.timeline.note(name_, "follows {} by {}{}", job_.empty() ? account.key : job_, transports[transport],
                        is_slow_ ? ", slowly" : "");
}

bool EventReader::goes_on() const {
  return !is_over_ && !check_.has_ended() && context_.phase != Phase::closing;
}

Task<> EventReader::run() {
  while (goes_on()) {
    check_.note_connection();
    if (transport_ == Transport::polling) {
      co_await read_page();
    } else if (transport_ == Transport::mcp_polling) {
      co_await read_mcp_page();
    } else {
      co_await read_stream();
    }
    if (goes_on()) co_await sleep_for(context_.dice.between(10ms, 800ms));
  }
  is_over_ = true;
}

net::ClientRequest EventReader::rest_request(std::string_view accept) const {
  net::ClientRequest request{.target = job_.empty() ? "/v1/users/me/events" : "/v1/jobs/" + job_ + "/events",
                             .headers = {{"Accept", std::string{accept}}}};
  if (!cursor_.empty()) request.headers.emplace_back("Last-Event-ID", cursor_);
  return request;
}

net::ClientRequest EventReader::mcp_request(const std::string& method) const {
  const std::string source = job_.empty() ? "weir.user" : "weir.job";
  json::Writer params;
  params.add("name", source).add("arguments", json::Writer{}.add_if("job", job_)).add("cursor", cursor_);
  if (transport_ == Transport::mcp_polling) params.add("maxEvents", context_.dice.one_of({3, 1000}));
  params.add("_meta", json::Writer{}
                          .add("io.modelcontextprotocol/protocolVersion", modern_revision)
                          .add("io.modelcontextprotocol/clientCapabilities", json::Raw{"{}"}));
  return {
      "POST",
      "/mcp",
      {{"Accept", "application/json, text/event-stream"},
       {"MCP-Protocol-Version", modern_revision},
       {"Mcp-Method", method},
       {"Mcp-Name", source}},
      json::Writer{}.add("jsonrpc", "2.0").add("id", 1).add("method", method).add("params", params).finish()};
}

Task<> EventReader::read_stream() {
  const bool is_mcp = transport_ == Transport::mcp_stream, is_ndjson = transport_ == Transport::ndjson;
  const auto stream =
      co_await caller_.open(is_mcp ? mcp_request("events/stream")
                                   : rest_request(is_ndjson ? "application/x-ndjson" : "text/event-stream"));
  if (!stream) co_return;
  if (stream->status() != 200) co_return take_status(stream->status());
  if (context_.phase >= Phase::calm && !is_slow_) check_.expect_promptness();

  const bool is_one_message =
      net::find_header(stream->headers(), "Content-Type").value_or("").starts_with("application/json");
  net::SseParser parser;
  std::string unparsed;
  while (goes_on()) {
    if (is_slow_ && context_.brings_work() && context_.dice.chance(0.2))
      co_await sleep_for(context_.dice.between(100ms, 7s));
    const auto piece = co_await read_piece(*stream);
    if (!piece) co_return;
    if (piece->empty()) break;
    if (is_ndjson || is_one_message) {
      unparsed += *piece;
      std::string_view rest = unparsed;
      while (is_ndjson && rest.find('\n') != std::string_view::npos) take_event(take_until(rest, '\n'));
      unparsed = std::string{rest};
      continue;
    }
    for (const net::SseEvent& event : parser.feed(*piece))
      is_mcp ? take_mcp_message(event.data) : take_event(event.data);
  }
  if (is_one_message && goes_on()) take_mcp_message(unparsed);
}

Task<> EventReader::read_page() {
  net::ClientRequest request = rest_request("application/json");
  request.target +=
      fmt::format("?limit={}&wait_ms={}", context_.dice.one_of({3, 1000}), context_.dice.one_of({0, 3000}));
  const auto reply = co_await caller_.try_once(std::move(request));
  if (!reply) co_return;
  if (reply->status != 200) co_return take_status(reply->status);
  const json::Object page{reply->body};
  for (const std::string_view event : json::elements_of(page.raw("events").value())) take_event(event);
  cursor_ = page.required_string("cursor");
  if (page.boolean("done") == true) take_status(204);
}

Task<> EventReader::read_mcp_page() {
  const auto reply = co_await caller_.try_once(mcp_request("events/poll"));
  if (!has_succeeded(reply)) co_return;
  const std::string_view result = json::member_at(reply->body, {"result"});
  if (result.empty()) co_return take_mcp_message(reply->body);
  const json::Object page{result};
  if (page.boolean("truncated") == true) {
    context_.timeline.note(name_, "is told of a gap");
    check_.take_gap(std::nullopt);
  }
  for (const std::string_view event : json::elements_of(page.raw("events").value()))
    take_event(json::member_at(event, {"data"}));
  cursor_ = page.required_string("cursor");
  check_.end_page(cursor_);
}

void EventReader::take_event(std::string_view event) {
  if (event.empty()) return;
  const json::Object fields{event};
  cursor_ = fields.string("id").value_or(cursor_);
  context_.timeline.note(name_, "gets {} {}", fields.required_string("type"), cursor_);
  context_.timeline.add_to_digest(cursor_);
  check_.take(fields);
}

void EventReader::take_mcp_message(std::string_view message) {
  if (const std::string_view code = json::member_at(message, {"error", "code"}); !code.empty()) {
    if (json::text_at(message, {"error", "message"}).starts_with("there is no job")) take_status(404);
    return;
  }
  const std::string_view params = json::member_at(message, {"params"});
  if (params.empty()) return;
  const json::Object fields{params};
  take_event(fields.raw("data").value_or(""));
  cursor_ = fields.required_string("cursor");
  if (fields.boolean("truncated") != true) return;
  context_.timeline.note(name_, "is told of a gap at {}", cursor_);
  check_.take_gap(cursor_);
}

void EventReader::take_status(int status) {
  if (status != 204 && status != 404) return;
  context_.timeline.note(name_, "is told that the job is {}", status == 204 ? "over" : "gone");
  status == 204 ? check_.check_done() : context_.ledger.check_job_missing(job_);
  is_over_ = true;
}

}  // namespace weir::simulator

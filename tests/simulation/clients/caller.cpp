#include "clients/caller.hpp"

namespace weir::simulator {
namespace {

constexpr Duration call_timeout = 5s;

void check_refusal(const net::ClientRequest& request, int status, std::string_view body) {
  if (request.body.find(model::unfit_mark) != std::string::npos) {
    require(status >= 400, property::refusals, "{} was accepted, though it does not fit its schema",
            request.body);
    if (status == 422) return;
  }
  // The caller checks whether a file may be lost.
  if (status < 400 || json::text_at(body, {"code"}) == "file_lost") return;
  // MCP refuses what is no request with a 400, and has the cause in the error.
  if (request.target == "/mcp" && status == 400)
    status = parse_number<int>(json::member_at(body, {"error", "data", "status"})).value_or(0);
  const bool is_expected = status == 404 || status == 409 || status == 413 || status == 429 || status == 503;
  const bool says_why =
      !json::text_at(body, {"code"}).empty() && (status != 429 || !json::text_at(body, {"limit"}).empty());
  require(is_expected && (says_why || request.target == "/mcp"), property::refusals, "{} {} got {}: {:.300}",
          request.method, request.target, status, body);
}

}  // namespace

Caller::Caller(Context& context, std::string credential, const std::string& url)
    : context_{context},
      http_{url,
            {.headers = {{"Authorization", "Bearer " + std::move(credential)},
                         {"Content-Type", "application/json"}}}} {}

Task<std::optional<net::Response>> Caller::try_once(net::ClientRequest request) try {
  request.timeout = call_timeout;
  net::Response reply = co_await http_.send(request);
  context_.timeline.add_to_digest(std::to_string(reply.status));
  check_refusal(request, reply.status, reply.body);
  co_return reply;
} catch (const net::NetworkError&) {
  co_return std::nullopt;
}

Task<std::optional<net::Response>> Caller::insist(net::ClientRequest request, int tries) {
  while (true) {
    auto reply = co_await try_once(request);
    if (--tries == 0 || (reply && reply->status != 429 && reply->status != 503)) co_return reply;
    co_await sleep_for(context_.dice.between(20ms, 600ms));
  }
}

Task<std::string> Caller::demand(net::ClientRequest request) {
  const auto reply = co_await insist(request, 200);
  require(has_succeeded(reply), property::recovery, "{} {} got {}", request.method, request.target,
          reply ? reply->body : "no reply");
  co_return reply->body;
}

Task<std::unique_ptr<net::ResponseStream>> Caller::open(net::ClientRequest request) try {
  request.timeout = call_timeout;
  auto stream = co_await http_.open(request);
  if (stream->status() >= 400)
    check_refusal(request, stream->status(), co_await stream->read_all(call_timeout));
  co_return stream;
} catch (const net::NetworkError&) {
  co_return nullptr;
}

Task<std::optional<std::string>> read_piece(net::ResponseStream& stream) try {
  co_return std::string{co_await stream.read_some(call_timeout)};
} catch (const net::NetworkError&) {
  co_return std::nullopt;
}

}  // namespace weir::simulator

#include "platform/net/http_connection.hpp"

#include "platform/net/http_exchange.hpp"
#include "platform/runtime/world.hpp"

namespace weir::net {
namespace {

constexpr Duration first_request_grace = 1s;
constexpr std::uint32_t linger_allowance = 256U << 20;

// Whether a request has begun. Old clients send an empty line after a body.
bool has_request(Link& link) {
  link.consume(std::min(link.input().find_first_not_of("\r\n"), link.input().size()));
  return !link.input().empty();
}

Task<bool> await_request(Link& link, Duration timeout, Duration write_timeout) {
  const Instant deadline = steady_now() + timeout;
  while (!has_request(link) && !link.ended() && steady_now() < deadline) {
    co_await link.changed(deadline);
    // The last reply may have been queued, and then refused.
    if (link.unsent() > 0) co_await link.flush(write_timeout);
  }
  co_return link.is_open() && !link.input().empty();
}

Task<> linger_on(Link& link, Duration timeout) {
  link.stop_sending();
  link.discard_input(linger_allowance);
  const Instant deadline = steady_now() + timeout;
  while (!link.ended() && steady_now() < deadline) co_await link.changed(deadline);
}

}  // namespace

Task<> serve_connection(ServerContext& server, std::shared_ptr<Link> link, std::string peer, Counted busy) {
  using Sequel = LinkExchange::Sequel;
  const HttpServer::Options& options = server.options;
  const Duration grace = std::min(first_request_grace, options.read_timeout);
  if (!co_await await_request(*link, grace, options.write_timeout)) busy.release();

  Request request{.peer = std::move(peer)};
  Sequel sequel = Sequel::next_request;
  for (Duration patience = options.read_timeout - grace; sequel == Sequel::next_request;
       patience = options.idle_timeout) {
    if (!co_await await_request(*link, patience, options.write_timeout)) break;
    const Counted in_progress{server.counters, &ServerCounters::busy};
    busy.release();
    LinkExchange exchange{server, link, request};
    sequel = co_await exchange.run();
    if (sequel == Sequel::streaming) co_return;
    // While the request still counts as busy, or a drain could end before the reply is out.
    if (sequel != Sequel::next_request || link->unsent() > 0) co_await link->flush(options.write_timeout);
    link->trim_input();
  }
  co_await link->flush(options.write_timeout);
  if (sequel == Sequel::linger) co_await linger_on(*link, options.read_timeout);
  link->close();
}

}  // namespace weir::net

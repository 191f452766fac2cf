#include "platform/net/http_exchange.hpp"

#include "platform/net/http_reply.hpp"
#include "platform/net/http_target.hpp"
#include "platform/runtime/world.hpp"

namespace weir::net {
namespace {

// Each so many bytes of a body get the read timeout anew.
constexpr std::size_t body_stride = 64 * 1024;
// An unread body up to this size is skipped, to keep the connection.
constexpr std::size_t max_skipped_body = 64 * 1024;

Problem not_http(const HttpSyntaxError& error) {
  return invalid(std::string{"the request is not valid HTTP: "} + error.what());
}

}  // namespace

Task<LinkExchange::Sequel> LinkExchange::run() {
  try {
    if (!parse_head()) {
      const Instant deadline = steady_now() + server_.options.read_timeout;
      do {
        co_await await_input(deadline);
      } while (!parse_head());
    }
    accept_head();
    if (!server_.destroyed) co_await server_.handler(*this);
    if (!sequel_ && !closed() && !server_.destroyed) report_bug("the handler sent no reply");
  } catch (const Problem& problem) {
    if (!sequel_) respond(problem_response(problem));
  } catch (const std::exception& error) {
    report_bug(error.what());
  } catch (...) {
    report_bug("the handler threw something that is not an exception");
  }
  if (sequel_ == Sequel::streaming) co_return Sequel::streaming;

  link_->watch(nullptr);
  if (sequel_ == Sequel::next_request && !parser_.is_done()) co_await skip_body();
  co_return sequel_.value_or(Sequel::close);
}

bool LinkExchange::parse_head() {
  try {
    link_->consume(parser_.read_head(link_->input()));
    return parser_.is_header_done();
  } catch (const HeadTooLarge& error) {
    throw lose_framing({431, "too_large", error.what()});
  } catch (const HttpSyntaxError& error) {
    throw lose_framing(not_http(error));
  }
}

void LinkExchange::accept_head() {
  request_.method = parser_.method;
  // A proxy in front might frame such a body otherwise than we do, and take part of it for a request.
  for (const auto& [name, value] : request_.headers) {
    if (!equal_ignoring_case(name, "Transfer-Encoding")) continue;
    if (!equal_ignoring_case(value, "chunked") || parser_.is_http_1_0) {
      throw lose_framing(invalid("the only Transfer-Encoding understood is HTTP/1.1's chunked"));
    }
  }
  read_target(parser_.target, request_);
}

Task<> LinkExchange::await_input(Instant deadline) {
  const std::size_t before = link_->input().size();
  while (link_->input().size() == before) {
    if (link_->ended()) throw lose_framing(invalid("the connection ended in the middle of the request"));
    if (steady_now() >= deadline) {
      ++server_.counters->timeouts;
      throw lose_framing({408, "request_timeout", "the request came too slowly"});
    }
    co_await link_->changed(deadline);
  }
}

Task<std::string_view> LinkExchange::body(std::size_t limit, std::string_view setting) {
  const auto check_size = [&](std::uint64_t size) {
    if (size > limit) throw too_large("the request's body", std::string{setting}, limit);
  };
  const std::uint64_t declared = parser_.content_length().value_or(0);
  check_size(declared);
  // Pages that nothing has been written to cost no memory.
  body_.reserve(std::min<std::uint64_t>(declared, server_.options.max_body_bytes));

  Instant deadline;
  for (std::size_t next_stride = 0;;) {
    parse_body();
    check_size(body_.size());
    count_body_bytes();
    if (parser_.is_done()) co_return body_;

    ask_for_body();
    if (body_.size() >= next_stride) {
      next_stride = body_.size() + body_stride;
      deadline = steady_now() + server_.options.read_timeout;
    }
    co_await await_input(deadline);
  }
}

Task<std::string_view> LinkExchange::body_piece() {
  body_.clear();
  const Instant deadline = steady_now() + server_.options.read_timeout;
  for (parse_body(); !parser_.is_done() && body_.size() < body_stride; parse_body()) {
    ask_for_body();
    co_await await_input(deadline);
  }
  co_return body_;
}

void LinkExchange::ask_for_body() {
  if (awaits_continue() && !sequel_) link_->send({"HTTP/1.1 100 Continue\r\n\r\n"});
  continued_ = true;
}

void LinkExchange::parse_body() {
  try {
    link_->consume(parser_.read_body(link_->input(), body_));
  } catch (const HttpSyntaxError& error) {
    throw lose_framing(not_http(error));
  }
}

// Bytes count as they come, so that merely announcing a large body takes no room from others.
void LinkExchange::count_body_bytes() {
  const std::size_t added = body_.size() - std::exchange(counted_body_bytes_, body_.size());
  if (added == 0) return;
  const std::size_t held = server_.counters->body_bytes += added;
  if (held <= server_.options.max_body_bytes) return;
  // At once, or others would be refused for as long as this reply takes.
  body_.clear();
  body_.shrink_to_fit();
  server_.counters->body_bytes -= std::exchange(counted_body_bytes_, 0);
  throw refuse({.status = 503,
                .code = "overloaded",
                .detail = "too many large requests are in flight",
                .hint = "The server is busy; try again in a moment.",
                .retry_after = 1s});
}

Task<> LinkExchange::skip_body() {
  const Instant deadline = steady_now() + server_.options.read_timeout;
  try {
    for (parse_body(); !parser_.is_done(); parse_body()) co_await await_input(deadline);
  } catch (const Problem&) {
    sequel_ = Sequel::close;
  }
}

Problem LinkExchange::lose_framing(Problem problem) {
  framing_lost_ = true;
  return problem;
}

void LinkExchange::report_bug(std::string_view what) {
  if (server_.options.on_bug) server_.options.on_bug(what);
  if (!sequel_)
    respond(problem_response({500, "internal_error", "the server failed; its log has the cause"}));
}

bool LinkExchange::awaits_continue() const {
  return !continued_ && !parser_.is_http_1_0 &&
         equal_ignoring_case(request_.header("Expect").value_or(""), "100-continue");
}

LinkExchange::Sequel LinkExchange::choose_sequel() const {
  if (framing_lost_) return Sequel::linger;
  const bool keep_alive = parser_.keep_alive() && server_.keeping_alive;
  if (parser_.is_done()) {
    if (keep_alive) return Sequel::next_request;
    return !parser_.keep_alive() && link_->input().empty() ? Sequel::close : Sequel::linger;
  }
  const bool can_skip =
      parser_.content_length_remaining().value_or(UINT64_MAX) <= max_skipped_body && !awaits_continue();
  return keep_alive && can_skip ? Sequel::next_request : Sequel::linger;
}

void LinkExchange::add_header(std::string name, std::string value) {
  added_headers_.emplace_back(std::move(name), std::move(value));
}

void LinkExchange::write_head(std::string& head, int status, const Fields& headers) const {
  if (sequel_) throw std::logic_error{"the handler replied twice"};
  begin_head(head, status);
  append_headers(head, headers);
  append_headers(head, added_headers_);
  if (status == 401 && !find_header(headers, "WWW-Authenticate") &&
      !find_header(added_headers_, "WWW-Authenticate")) {
    head += "WWW-Authenticate: Bearer\r\n";
  }
}

void LinkExchange::respond(Response response) {
  thread_local std::string head;
  head.clear();
  write_head(head, response.status, response.headers);
  const bool has_body = status_has_body(response.status);
  if (has_body) append_content_length(head, response.body.size());

  sequel_ = choose_sequel();
  if (sequel_ != Sequel::next_request) {
    head += "Connection: close\r\n";
  } else if (parser_.is_http_1_0) {
    head += "Connection: keep-alive\r\n";
  }
  head += "\r\n";
  link_->send({head, has_body && parser_.method != "HEAD" ? std::string_view{response.body} : ""});
}

std::unique_ptr<Outlet> LinkExchange::stream(int status, Fields headers) {
  std::string head;
  write_head(head, status, headers);
  return open_outlet(std::move(head), status, parser_.is_http_1_0 ? Framing::until_close : Framing::chunked);
}

std::unique_ptr<Outlet> LinkExchange::stream_exactly(int status, Fields headers, std::uint64_t size) {
  std::string head;
  write_head(head, status, headers);
  append_content_length(head, size);
  return open_outlet(std::move(head), status, Framing::until_close);
}

std::unique_ptr<Outlet> LinkExchange::open_outlet(std::string head, int status, Framing framing) {
  if (!status_has_body(status) || parser_.method == "HEAD") framing = Framing::no_body;
  if (framing == Framing::chunked) head += "Transfer-Encoding: chunked\r\n";
  head += "Connection: close\r\n\r\n";

  sequel_ = Sequel::streaming;
  return make_outlet(link_, std::move(head), framing, server_.options.write_timeout);
}

void LinkExchange::wake_on_close(Signal* signal) {
  if (sequel_ != Sequel::streaming) link_->watch(signal);
}

}  // namespace weir::net

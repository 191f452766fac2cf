#include "net/http_call.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/version.hpp"

namespace weir::net {
namespace {

using Failure = NetworkError::Kind;

// Load balancers commonly forget a connection after a minute, and some do not say so.
constexpr Duration max_pooled_age = 50s;
constexpr std::size_t max_read_size = 64 * 1024;

bool is_safe_to_repeat(const ClientRequest& request) {
  return request.method == "GET" || request.method == "HEAD" || request.method == "PUT" ||
         request.method == "DELETE" || find_header(request.headers, "Idempotency-Key");
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte < ' ' && byte != '\t'; });
}

std::string request_target(const Url& base, std::string_view target) {
  if (target.empty()) return base.target();
  if (has_control_character(target) || target.find(' ') != std::string_view::npos) {
    throw std::invalid_argument{"a request's target has a space or a control character"};
  }
  std::string_view prefix = base.path;
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  return std::string{prefix}.append(target);
}

std::string request_head(const ConnectionPool& pool, const ClientRequest& request) {
  std::string head =
      fmt::format("{} {} HTTP/1.1\r\n", request.method, request_target(pool.url, request.target));
  const auto add = [&](std::string_view name, std::string_view value) {
    if (has_control_character(name) || has_control_character(value)) {
      throw std::invalid_argument{fmt::format("the header {:?} has a control character", name)};
    }
    head.append(name).append(": ").append(value).append("\r\n");
  };
  const auto add_default = [&](std::string_view name, std::string_view value) {
    if (!find_header(request.headers, name) && !find_header(pool.options.headers, name)) add(name, value);
  };

  add_default("Host", pool.url.authority());
  add_default("User-Agent", std::string{"weir/"} + version);
  for (const auto& [name, value] : request.headers) add(name, value);
  for (const auto& [name, value] : pool.options.headers) {
    if (!find_header(request.headers, name)) add(name, value);
  }
  if (!request.body.empty() || (request.method != "GET" && request.method != "HEAD")) {
    add("Content-Length", std::to_string(request.body.size()));
  }
  head += "\r\n";
  return head;
}

}  // namespace

std::unique_ptr<ClientSocket> ConnectionPool::take() {
  while (!idle.empty()) {
    Idle newest = std::move(idle.back());
    idle.pop_back();
    if (steady_now() - newest.since < max_pooled_age && newest.socket->is_quiet())
      return std::move(newest.socket);
  }
  return nullptr;
}

void ConnectionPool::keep(std::unique_ptr<ClientSocket> socket) {
  const Instant now = steady_now();
  while (!idle.empty() && now - idle.front().since >= max_pooled_age) idle.erase(idle.begin());
  if (idle.size() < options.max_connections) idle.push_back({std::move(socket), now});
}

HttpCall::HttpCall(std::shared_ptr<ConnectionPool> pool)
    : pool_{std::move(pool)}, place_{pool_->calls.insert(pool_->calls.end(), this)} {}

// NOLINTNEXTLINE(bugprone-exception-escape): posting to a loop fails only without memory.
HttpCall::~HttpCall() {
  pool_->calls.erase(place_);
  if (!has_turn_) return;
  if (pool_->line.empty()) {
    --pool_->turns_taken;
    return;
  }
  pool_->line.front()->has_turn_ = true;
  pool_->line.front()->turn_.notify();
  pool_->line.pop_front();
}

Task<> HttpCall::await_turn(Instant deadline) {
  if (pool_->turns_taken < pool_->options.max_connections) {
    ++pool_->turns_taken;
    has_turn_ = true;
    co_return;
  }
  const auto place = pool_->line.insert(pool_->line.end(), this);
  co_await turn_.wait_until(deadline);
  if (!has_turn_) pool_->line.erase(place);
  if (has_turn_ && !interrupted_) co_return;
  throw NetworkError{Failure::unreachable,
                     fmt::format("cannot reach {}: {}", pool_->url.origin(),
                                 interrupted_ ? "interrupted" : "every connection is in use")};
}

Task<> HttpCall::begin(const ClientRequest& request, Instant deadline) {
  const std::string head = request_head(*pool_, request);
  try {
    socket_ = pool_->take();
    if (socket_) {
      try {
        co_return co_await converse(head, request, deadline);
      } catch (const NetworkError& error) {
        // The server may have been closing the connection just as we took it.
        if (error.kind != Failure::broken || heard_ || interrupted_ || !is_safe_to_repeat(request)) throw;
      }
    }
    socket_ = std::make_unique<ClientSocket>(pool_->tls);
    co_await socket_->connect(pool_->url.host, pool_->url.port,
                              std::min<Instant>(deadline, steady_now() + pool_->options.connect_timeout));
    co_await converse(head, request, deadline);
  } catch (...) {
    rethrow_named();
  }
}

Task<> HttpCall::converse(std::string_view head, const ClientRequest& request, Instant deadline) {
  reusable_ = true;
  try {
    co_await socket_->write(head, request.body, deadline);
  } catch (const NetworkError& error) {
    // A server that refuses a large body may hang up on it, having said why.
    if (error.kind != Failure::broken) throw;
    reusable_ = false;
  }
  do {
    co_await read_head(request.method == "HEAD", deadline);
  } while (status() < 200);
  release_socket();
}

Task<> HttpCall::read_head(bool bodiless, Instant deadline) {
  parser_.emplace(headers_);
  parser_->skip(bodiless);
  for (input_.erase(0, parser_->read_head(input_)); !parser_->is_header_done();
       input_.erase(0, parser_->read_head(input_))) {
    if (!co_await receive(deadline)) throw NetworkError{Failure::broken, "it closed the connection"};
  }
}

// False at the end of the connection.
Task<bool> HttpCall::receive(Instant deadline) {
  if (steady_now() >= deadline) throw NetworkError{Failure::timed_out, "timed out"};
  const std::size_t kept = input_.size();
  input_.resize(kept + read_size_);
  const std::size_t count = co_await socket_->read_some(std::span{input_}.subspan(kept), deadline);
  input_.resize(kept + count);
  // A quiet stream keeps a small buffer, since a load generator holds thousands.
  if (count == read_size_) read_size_ = std::min(read_size_ * 2, max_read_size);
  heard_ = heard_ || count > 0;
  co_return count > 0;
}

// Adds at least one byte to `body`, unless the reply has ended.
Task<> HttpCall::read_body(std::string& body, Instant deadline) {
  const std::size_t before = body.size();
  try {
    while (!parser_->is_done()) {
      if (!socket_ || closed_ || interrupted_)
        throw NetworkError{Failure::broken, "the connection is closed"};
      input_.erase(0, parser_->read_body(input_, body));
      if (body.size() > before || parser_->is_done()) break;
      if (co_await receive(deadline)) continue;

      boost::beast::error_code cut_short;
      parser_->put_eof(cut_short);
      if (cut_short) throw NetworkError{Failure::broken, "the connection closed in the middle of the reply"};
    }
  } catch (...) {
    rethrow_named();
  }
  release_socket();
}

Task<std::string_view> HttpCall::read_some(Duration idle_timeout) {
  piece_.clear();
  try {
    co_await read_body(piece_, steady_now() + idle_timeout);
  } catch (const NetworkError&) {
    if (!closed_) throw;
  }
  co_return piece_;
}

Task<std::string> HttpCall::read_rest(Instant deadline) {
  const std::size_t limit = pool_->options.max_body_bytes;
  std::string body;
  while (!parser_->is_done()) {
    co_await read_body(body, deadline);
    if (body.size() + parser_->content_length_remaining().value_or(0) > limit) {
      socket_.reset();
      throw NetworkError{Failure::too_large, fmt::format("the reply from {} is larger than {} bytes",
                                                         pool_->url.origin(), limit)};
    }
  }
  co_return body;
}

void HttpCall::release_socket() {
  if (!socket_ || !parser_->is_done()) return;
  if (reusable_ && parser_->keep_alive() && input_.empty()) pool_->keep(std::move(socket_));
  socket_.reset();
}

void HttpCall::close() {
  closed_ = true;
  if (socket_) socket_->close();
}

void HttpCall::interrupt() {
  interrupted_ = true;
  turn_.notify();
  if (socket_) socket_->close();
}

// Drops the connection, and says which server the error that is being handled is about.
void HttpCall::rethrow_named() {
  socket_.reset();
  const std::string origin = pool_->url.origin();
  try {
    throw;
  } catch (const HttpSyntaxError& error) {
    throw NetworkError{Failure::broken,
                       fmt::format("the reply from {} is not HTTP: {}", origin, error.what())};
  } catch (const NetworkError& error) {
    const char* what = error.kind == Failure::unreachable ? "cannot reach" : "no whole reply from";
    throw NetworkError{error.kind,
                       fmt::format("{} {}: {}", what, origin, interrupted_ ? "interrupted" : error.what()),
                       error.tls_refused};
  }
}

}  // namespace weir::net

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "platform/base/problem.hpp"
#include "platform/net/http.hpp"
#include "platform/runtime/loop.hpp"

namespace weir::net {

class TlsCertificate;

// A request's head. Its body is read apart, so that a stranger's costs no memory.
struct Request {
  std::string method;
  std::vector<std::string> path;  // Decoded segments.
  Fields query;                   // Decoded.
  Fields headers;
  std::string peer;  // The IP address.

  [[nodiscard]] std::optional<std::string_view> header(std::string_view name) const {
    return find_header(headers, name);
  }
  [[nodiscard]] std::optional<std::string_view> parameter(std::string_view name) const;
};

// The body of a reply that is sent as it comes. It owns the socket and little else; destroying it closes the
// socket, and without finish() the client can tell that the body was cut short.
class Outlet {
 public:
  virtual ~Outlet() = default;

  // Sends what the socket takes, in one system call, and keeps a copy of the rest. It never waits, so the
  // caller bounds that copy by writing only while not blocked(). A small write may be held until the loop's
  // turn ends, and blocked() shows it only then, or after send_held().
  virtual void write(std::string_view bytes) = 0;
  virtual void send_held() {}
  [[nodiscard]] virtual bool blocked() const = 0;
  // The client has gone, or the connection has failed. Writes are then ignored.
  [[nodiscard]] virtual bool closed() const = 0;
  [[nodiscard]] virtual bool failed() const = 0;  // Closed by a reset or an error, not in good order.
  // `signal` is notified when blocked() changes between writes, and when closed() turns true.
  virtual void wake(Signal* signal) = 0;
  // Ends the body. What is still unsent goes out even if this object is then destroyed, within the write
  // timeout.
  virtual void finish() = 0;
};

// One request and its reply. The handler calls respond() or stream(), once.
class Exchange {
 public:
  virtual ~Exchange() = default;

  [[nodiscard]] virtual const Request& request() const = 0;
  // Throws 413, naming `setting`, as soon as the body is known to pass `limit`; 408 if it comes too slowly;
  // 503 if too many bytes of bodies are being held. The text lives as long as the exchange.
  virtual Task<std::string_view> body(std::size_t limit, std::string_view setting) = 0;
  // In place of body(), for one that is too large to hold: its next piece, valid until the next call, or
  // empty after the last. Throws 408 if it comes too slowly, and 400 if it is cut short.
  virtual Task<std::string_view> body_piece() = 0;

  // Adds a header to whichever reply is sent, an error included.
  virtual void add_header(std::string name, std::string value) = 0;
  virtual void respond(Response response) = 0;
  // The head goes out with the first write. The outlet may outlive the handler, and should if it will be open
  // for long: the request's memory is freed when the handler returns.
  virtual std::unique_ptr<Outlet> stream(int status, Fields headers) = 0;
  // The same for a body of exactly so many bytes.
  virtual std::unique_ptr<Outlet> stream_exactly(int status, Fields headers, std::uint64_t size) = 0;
  [[nodiscard]] virtual bool is_answered() const = 0;

  // For a handler that waits: `signal` is notified if the client hangs up, and perhaps at other times. Null
  // takes it back.
  virtual void wake_on_close(Signal* signal) = 0;
  [[nodiscard]] virtual bool closed() const = 0;
};

// application/problem+json, with Retry-After where the problem has one.
Response problem_response(const Problem& problem);

// HTTP/1.1 with keep-alive, spread over the given loops.
class HttpServer {
 public:
  // Runs on the connection's loop. A Problem that it throws is sent as such, and any other error as a 500.
  using Handler = std::function<Task<>(Exchange&)>;

  struct Options {
    std::string listen;                          // HOST:PORT; port 0 takes a free one.
    Duration read_timeout = 10s;                 // For a request's head, and for each 64 KiB of its body.
    Duration idle_timeout = 75s;                 // Between requests.
    Duration write_timeout = 60s;                // For a client that takes nothing of a finished reply.
    std::size_t max_connections = 10'000;        // Past it, a connection gets a 503 and is closed.
    std::size_t max_body_bytes = 256UL << 20;    // Of all requests in flight.
    std::size_t max_unsent_bytes = 256UL << 20;  // Of all replies and streams.
    std::function<void(std::string_view what)> on_bug;  // Told of what became a 500.
    // If set, the server speaks only TLS. Each new connection asks it, on any loop, so a renewal leaves
    // the open ones alone. A handshake counts towards the read timeout of the first request.
    std::function<std::shared_ptr<const TlsCertificate>()> certificate;
  };

  struct Stats {
    std::size_t connections = 0;  // Outlets included.
    std::size_t busy = 0;         // Requests being read, handled or answered; outlets not included.
    std::size_t body_bytes = 0, unsent_bytes = 0;
    std::uint64_t refused_connections = 0, accept_errors = 0, read_errors = 0, write_errors = 0, timeouts = 0;
    std::uint64_t handshake_errors = 0;  // Plain HTTP to a TLS port included.
  };

  // Binds at once, or throws an error that names the address and the cause.
  static std::unique_ptr<HttpServer> listen(Options options, std::span<Loop* const> loops, Handler handler);
  virtual ~HttpServer() = default;

  [[nodiscard]] virtual std::string address() const = 0;  // HOST:PORT, with the port that was bound.
  virtual void start() = 0;
  // From now on every reply says `Connection: close`.
  virtual void stop_keeping_alive() = 0;
  virtual void resume_keeping_alive() = 0;
  // Serves what the kernel has already accepted, then closes the listening socket.
  virtual void stop_accepting() = 0;
  // Closes every connection that is not an outlet's, and waits for their handlers.
  virtual Task<> close() = 0;
  [[nodiscard]] virtual Stats stats() const = 0;
};

}  // namespace weir::net

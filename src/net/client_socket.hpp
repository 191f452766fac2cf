#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "net/loop.hpp"
#include "net/network_error.hpp"

namespace boost::asio::ssl {
class context;
}

namespace weir::net {

// A connection that we make, plain or TLS, on the current loop. One coroutine may read while another writes.
// Failures are thrown as a NetworkError that gives only the cause; a missed deadline closes the socket.
class ClientSocket {
 public:
  // `tls` is null for plain TCP.
  explicit ClientSocket(std::shared_ptr<boost::asio::ssl::context> tls);
  ~ClientSocket();

  // Looks the name up on another thread, tries its addresses in turn, and verifies a TLS server.
  Task<> connect(std::string host, std::uint16_t port, Instant deadline);
  // Zero once the server has closed.
  Task<std::size_t> read_some(std::span<char> buffer, Instant deadline);
  Task<> write(std::string_view first, std::string_view second, Instant deadline);
  // Ends whatever is in progress with an error.
  void close();

  // Open, with nothing to read: what a connection must be between requests.
  [[nodiscard]] bool is_quiet() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::net

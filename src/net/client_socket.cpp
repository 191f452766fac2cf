#include "net/client_socket.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>

#include "net/tls.hpp"

namespace weir::net {
namespace {

using boost::asio::ip::tcp;
using boost::system::error_code;

bool is_tls_refusal(error_code error) { return error.category() == boost::asio::error::get_ssl_category(); }

// Lets a coroutine await an Asio operation.
struct Completion {
  auto handler() {
    return [this](error_code result, std::size_t count = 0) {
      error = result;
      bytes = count;
      done.notify();
    };
  }

  Signal done;
  error_code error;
  std::size_t bytes = 0;
};

// getaddrinfo() cannot be stopped, so its caller may leave before the answer comes.
struct NameLookup {
  Signal done;
  error_code error = boost::asio::error::operation_aborted;
  std::vector<tcp::endpoint> endpoints;
};

}  // namespace

struct ClientSocket::State {
  Task<std::vector<tcp::endpoint>> resolve(const std::string& host, std::uint16_t port, Instant deadline);
  Task<error_code> connect_to(tcp::endpoint endpoint, Instant deadline);
  Task<> shake_hands(const std::string& host, Instant deadline);
  Task<> finish(Completion& operation, Instant deadline);
  void with_stream(auto use) { tls ? use(*tls) : use(socket); }

  std::shared_ptr<boost::asio::ssl::context> tls_context;
  tcp::socket socket{Loop::current().context()};
  std::optional<boost::asio::ssl::stream<tcp::socket&>> tls;
  std::shared_ptr<NameLookup> lookup;
  bool closed = false;
};

// The operation uses its caller's memory, so it is awaited even after the deadline.
Task<> ClientSocket::State::finish(Completion& operation, Instant deadline) {
  if (co_await operation.done.wait_until(deadline)) co_return;
  error_code ignored;
  socket.close(ignored);  // NOLINT(bugprone-unused-return-value)
  co_await operation.done.wait();
  operation.error = boost::asio::error::timed_out;
}

Task<std::vector<tcp::endpoint>> ClientSocket::State::resolve(const std::string& host, std::uint16_t port,
                                                              Instant deadline) {
  error_code not_an_address;
  const auto address = boost::asio::ip::make_address(host, not_an_address);
  if (!not_an_address) co_return std::vector{tcp::endpoint{address, port}};

  lookup = std::make_shared<NameLookup>();
  tcp::resolver resolver{socket.get_executor()};
  resolver.async_resolve(host, std::to_string(port), tcp::resolver::numeric_service,
                         [lookup = lookup](error_code error, const tcp::resolver::results_type& found) {
                           lookup->error = error;
                           lookup->endpoints.assign(found.begin(), found.end());
                           lookup->done.notify();
                         });
  if (!co_await lookup->done.wait_until(deadline)) lookup->error = boost::asio::error::timed_out;
  if (lookup->error) {
    throw NetworkError{NetworkError::Kind::unreachable,
                       "cannot look up its name: " + lookup->error.message()};
  }
  co_return std::move(lookup->endpoints);
}

Task<error_code> ClientSocket::State::connect_to(tcp::endpoint endpoint, Instant deadline) {
  if (closed) co_return boost::asio::error::operation_aborted;
  // Asio's own sockets would be inherited by child processes.
  const int descriptor = ::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor < 0) co_return error_code{errno, boost::system::system_category()};
  socket = tcp::socket{socket.get_executor(), endpoint.protocol(), descriptor};
  socket.set_option(tcp::no_delay{true});

  Completion connecting;
  socket.async_connect(endpoint, connecting.handler());
  co_await finish(connecting, deadline);
  co_return connecting.error;
}

Task<> ClientSocket::State::shake_hands(const std::string& host, Instant deadline) {
  tls.emplace(socket, *tls_context);
  expect_tls_host(tls->native_handle(), host);
  Completion handshake;
  tls->async_handshake(boost::asio::ssl::stream_base::client, handshake.handler());
  co_await finish(handshake, deadline);
  if (handshake.error) {
    throw NetworkError{NetworkError::Kind::unreachable, tls_failure(tls->native_handle(), handshake.error),
                       is_tls_refusal(handshake.error)};
  }
}

namespace {

void throw_if_failed(error_code error) {
  if (error == boost::asio::error::timed_out) throw NetworkError{NetworkError::Kind::timed_out, "timed out"};
  if (error) throw NetworkError{NetworkError::Kind::broken, error.message(), is_tls_refusal(error)};
}

}  // namespace

ClientSocket::ClientSocket(std::shared_ptr<boost::asio::ssl::context> tls)
    : state_{std::make_unique<State>(std::move(tls))} {}

ClientSocket::~ClientSocket() = default;

Task<> ClientSocket::connect(std::string host, std::uint16_t port, Instant deadline) {
  const auto endpoints = co_await state_->resolve(host, port, deadline);
  error_code error = boost::asio::error::host_not_found;
  for (auto left = std::ssize(endpoints); left > 0 && error; --left) {
    // An address that never answers must leave time for the others.
    const Instant now = steady_now();
    error = co_await state_->connect_to(*(endpoints.end() - left), now + (deadline - now) / left);
  }
  if (error) throw NetworkError{NetworkError::Kind::unreachable, error.message()};
  if (state_->tls_context) co_await state_->shake_hands(host, deadline);
}

Task<std::size_t> ClientSocket::read_some(std::span<char> buffer, Instant deadline) {
  Completion reading;
  state_->with_stream([&](auto& stream) {
    stream.async_read_some(boost::asio::buffer(buffer.data(), buffer.size()), reading.handler());
  });
  co_await state_->finish(reading, deadline);
  // Many servers close without TLS's own goodbye; the protocol above tells whether anything is missing.
  if (reading.error == boost::asio::error::eof ||
      reading.error == boost::asio::ssl::error::stream_truncated) {
    co_return 0;
  }
  throw_if_failed(reading.error);
  co_return reading.bytes;
}

Task<> ClientSocket::write(std::string_view first, std::string_view second, Instant deadline) {
  Completion writing;
  const std::array buffers{boost::asio::buffer(first), boost::asio::buffer(second)};
  state_->with_stream([&](auto& stream) { boost::asio::async_write(stream, buffers, writing.handler()); });
  co_await state_->finish(writing, deadline);
  throw_if_failed(writing.error);
}

void ClientSocket::close() {
  state_->closed = true;
  if (state_->lookup) state_->lookup->done.notify();
  error_code ignored;
  state_->socket.close(ignored);  // NOLINT(bugprone-unused-return-value)
}

bool ClientSocket::is_quiet() const {
  char byte = 0;
  return ::recv(state_->socket.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

}  // namespace weir::net

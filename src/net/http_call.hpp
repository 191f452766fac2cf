#pragma once

#include <list>

#include "net/client_socket.hpp"
#include "net/http_client.hpp"
#include "net/http_parser.hpp"

namespace weir::net {

class HttpCall;

// What the calls of one client share.
struct ConnectionPool {
  struct Idle {
    std::unique_ptr<ClientSocket> socket;
    Instant since;
  };

  // A kept connection that still looks alive, or null.
  std::unique_ptr<ClientSocket> take();
  void keep(std::unique_ptr<ClientSocket> socket);

  Url url;
  HttpClient::Options options;
  std::shared_ptr<boost::asio::ssl::context> tls;
  std::vector<Idle> idle;
  std::list<HttpCall*> calls;
  std::list<HttpCall*> line;  // Of calls that wait for one of max_connections.
  std::size_t turns_taken = 0;
};

// One request and its reply.
class HttpCall final : public ResponseStream {
 public:
  explicit HttpCall(std::shared_ptr<ConnectionPool> pool);
  ~HttpCall() override;

  // Waits for one of max_connections, and holds it for the life of this object.
  Task<> await_turn(Instant deadline);
  // Sends the request and reads the head of its reply.
  Task<> begin(const ClientRequest& request, Instant deadline);
  Task<std::string> read_rest(Instant deadline);
  Fields take_headers() { return std::move(headers_); }
  void interrupt();

  [[nodiscard]] int status() const override { return parser_->status; }
  [[nodiscard]] const Fields& headers() const override { return headers_; }
  Task<std::string_view> read_some(Duration idle_timeout) override;
  Task<std::string> read_all(Duration timeout) override { return read_rest(steady_now() + timeout); }
  void close() override;

 private:
  Task<> converse(std::string_view head, const ClientRequest& request, Instant deadline);
  Task<> read_head(bool bodiless, Instant deadline);
  Task<> read_body(std::string& body, Instant deadline);
  Task<bool> receive(Instant deadline);
  void release_socket();
  [[noreturn]] void rethrow_named();

  std::shared_ptr<ConnectionPool> pool_;
  std::list<HttpCall*>::iterator place_;
  std::unique_ptr<ClientSocket> socket_;
  Fields headers_;
  std::optional<HttpParser<false>> parser_;
  std::string input_, piece_;
  std::size_t read_size_ = 2048;
  Signal turn_;
  bool has_turn_ = false, heard_ = false, reusable_ = true, closed_ = false, interrupted_ = false;
};

}  // namespace weir::net

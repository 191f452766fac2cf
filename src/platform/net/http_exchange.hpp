#pragma once

#include "platform/net/http_connection.hpp"
#include "platform/net/http_parser.hpp"
#include "platform/net/outlet.hpp"

namespace weir::net {

// One request on a link, from its first byte to its reply.
class LinkExchange final : public Exchange {
 public:
  // What the connection does once the reply is out.
  enum class Sequel {
    next_request,
    close,
    linger,  // The client may still be sending, and closing on that would wipe out the reply with a reset.
    streaming,
  };

  // `request` belongs to the connection, so that its memory serves every exchange.
  LinkExchange(ServerContext& server, const std::shared_ptr<Link>& link, Request& request)
      : server_{server}, link_{link}, request_{request}, parser_{request.headers} {}
  ~LinkExchange() override { server_.counters->body_bytes -= counted_body_bytes_; }

  // Reads the request, has it handled, and hands the reply to the link, which may not have sent all of it
  // yet.
  Task<Sequel> run();

  [[nodiscard]] const Request& request() const override { return request_; }
  Task<std::string_view> body(std::size_t limit, std::string_view setting) override;
  Task<std::string_view> body_piece() override;
  void add_header(std::string name, std::string value) override;
  void respond(Response response) override;
  std::unique_ptr<Outlet> stream(int status, Fields headers) override;
  std::unique_ptr<Outlet> stream_exactly(int status, Fields headers, std::uint64_t size) override;
  [[nodiscard]] bool is_answered() const override { return sequel_.has_value(); }
  void wake_on_close(Signal* signal) override;
  [[nodiscard]] bool closed() const override { return link_->ended(); }

 private:
  bool parse_head();
  void accept_head();
  void parse_body();
  void count_body_bytes();
  Task<> await_input(Instant deadline);
  Task<> skip_body();
  Problem lose_framing(Problem problem);
  void report_bug(std::string_view what);
  void ask_for_body();
  [[nodiscard]] bool awaits_continue() const;
  [[nodiscard]] Sequel choose_sequel() const;
  void write_head(std::string& head, int status, const Fields& headers) const;

  std::unique_ptr<Outlet> open_outlet(std::string head, int status, Framing framing);

  ServerContext& server_;
  const std::shared_ptr<Link>& link_;
  Request& request_;
  HttpParser parser_;
  std::string body_;
  std::size_t counted_body_bytes_ = 0;
  Fields added_headers_;
  std::optional<Sequel> sequel_;  // Chosen with the reply.
  bool framing_lost_ = false;     // Nobody can tell where the next request begins.
  bool continued_ = false;
};

}  // namespace weir::net

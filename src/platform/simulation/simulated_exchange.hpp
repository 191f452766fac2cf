#pragma once

#include "platform/net/network.hpp"

// The two ends of one request on a SimulatedNetwork.
namespace weir {

// What the network does to one request and its reply.
struct LinkConditions {
  Duration request_delay = 500us, reply_delay{};
  // Past this the server's end is blocked, as when a socket's buffers are full.
  std::size_t window_bytes = 64 * 1024;
  std::size_t piece_bytes = SIZE_MAX;  // The most that the client gets in one read.
  bool is_refused = false;
  bool breaks_in_request = false;  // The server gets its head, and not all of its body.
  // It breaks once the reply has so many bytes of body. With none, the client does not even get the head.
  std::optional<std::size_t> breaks_after;
  std::function<void()> on_break = [] {};  // Called if it does break in that way.
};

// What has left the server, and not yet been read by the client.
struct SimulatedReply {
  // Ends the connection, from either side or from between.
  void cut();
  // While it is stalled the client gets nothing, not even the news of a cut.
  void set_stalled(bool stalled);
  // Cuts it from the client's side, which a stall does not hold up.
  void hang_up();
  void wake_both();
  [[nodiscard]] bool is_open() const { return !is_cut && !finished; }

  LinkConditions link;
  const World *client_world = nullptr, *server_world = nullptr;
  std::optional<int> status;
  net::Fields headers;
  std::string unread;
  bool finished = false, is_cut = false, is_stalled = false;
  Signal client;
  Signal* server = nullptr;
};

class SimulatedExchange final : public net::Exchange {
 public:
  SimulatedExchange(const net::Request& request, std::string body, std::shared_ptr<SimulatedReply> reply)
      : request_{request}, body_{std::move(body)}, reply_{std::move(reply)} {}
  SimulatedExchange(const SimulatedExchange&) = delete;
  ~SimulatedExchange() override;

  [[nodiscard]] const net::Request& request() const override { return request_; }
  Task<std::string_view> body(std::size_t limit, std::string_view setting) override;
  Task<std::string_view> body_piece() override;
  void add_header(std::string name, std::string value) override;
  void respond(net::Response response) override;
  std::unique_ptr<net::Outlet> stream(int status, net::Fields headers) override;
  std::unique_ptr<net::Outlet> stream_exactly(int status, net::Fields headers, std::uint64_t size) override;
  void wake_on_close(Signal* signal) override;
  [[nodiscard]] bool closed() const override { return reply_->is_cut; }

  [[nodiscard]] bool is_answered() const override { return is_answered_; }

 private:
  void require_whole_body() const;

  const net::Request& request_;
  std::string body_;
  bool body_was_read_ = false, is_answered_ = false;
  std::shared_ptr<SimulatedReply> reply_;
};

class SimulatedResponse final : public net::ResponseStream {
 public:
  SimulatedResponse(std::shared_ptr<SimulatedReply> reply, std::string origin)
      : reply_{std::move(reply)}, origin_{std::move(origin)} {}
  SimulatedResponse(const SimulatedResponse&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): posting to a loop fails only without memory.
  ~SimulatedResponse() override { reply_->cut(); }

  Task<> await_head(Instant deadline);

  [[nodiscard]] int status() const override { return reply_->status.value_or(0); }
  [[nodiscard]] const net::Fields& headers() const override { return reply_->headers; }
  Task<std::string_view> read_some(Duration idle_timeout) override;
  Task<std::string> read_all(Duration timeout) override;
  void close() override;
  [[nodiscard]] std::string origin() const override { return origin_; }

 private:
  Task<> await_change(Instant deadline);

  std::shared_ptr<SimulatedReply> reply_;
  std::string origin_, piece_;
  bool closed_ = false;
};

}  // namespace weir

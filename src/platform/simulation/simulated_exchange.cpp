#include "platform/simulation/simulated_exchange.hpp"

#include <algorithm>

namespace weir {
namespace {

class SimulatedOutlet final : public net::Outlet {
 public:
  explicit SimulatedOutlet(std::shared_ptr<SimulatedReply> reply) : reply_{std::move(reply)} {
    reply_->server = nullptr;
  }
  SimulatedOutlet(const SimulatedOutlet&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): posting to a loop fails only without memory.
  ~SimulatedOutlet() override {
    reply_->server = nullptr;
    if (!reply_->finished) reply_->cut();
  }

  void write(std::string_view bytes) override {
    if (closed() || reply_->finished) return;
    auto& bytes_left = reply_->link.breaks_after;
    reply_->unread += bytes.substr(0, bytes_left.value_or(bytes.size()));
    if (bytes_left && *bytes_left < bytes.size()) {
      reply_->link.on_break();
      return reply_->cut();
    }
    if (bytes_left) *bytes_left -= bytes.size();
    reply_->client.notify();
  }
  void finish() override {
    reply_->finished = !closed();
    reply_->client.notify();
  }
  [[nodiscard]] bool blocked() const override {
    return !closed() && reply_->unread.size() > reply_->link.window_bytes;
  }
  [[nodiscard]] bool closed() const override { return reply_->is_cut; }
  [[nodiscard]] bool failed() const override { return false; }
  void wake(Signal* signal) override { reply_->server = signal; }

 private:
  std::shared_ptr<SimulatedReply> reply_;
};

}  // namespace

void SimulatedReply::cut() {
  is_cut = true;
  wake_both();
}

void SimulatedReply::set_stalled(bool stalled) {
  is_stalled = stalled;
  client.notify();
}

void SimulatedReply::hang_up() {
  is_stalled = false;
  cut();
}

void SimulatedReply::wake_both() {
  client.notify();
  if (server != nullptr) server->notify();
}

// NOLINTNEXTLINE(bugprone-exception-escape): posting to a loop fails only without memory.
SimulatedExchange::~SimulatedExchange() {
  if (is_answered()) return;
  reply_->server = nullptr;
  reply_->cut();
}

void SimulatedExchange::require_whole_body() const {
  if (reply_->link.breaks_in_request) throw invalid("the request's body was cut short");
}

Task<std::string_view> SimulatedExchange::body(std::size_t limit, std::string_view setting) {
  require_whole_body();
  if (body_.size() > limit) throw too_large("the request's body", std::string{setting}, limit);
  co_return body_;
}

Task<std::string_view> SimulatedExchange::body_piece() {
  require_whole_body();
  co_return std::exchange(body_was_read_, true) ? std::string_view{} : body_;
}

void SimulatedExchange::add_header(std::string name, std::string value) {
  reply_->headers.emplace_back(std::move(name), std::move(value));
}

void SimulatedExchange::respond(net::Response response) {
  const auto outlet = stream(response.status, std::move(response.headers));
  outlet->write(response.body);
  outlet->finish();
}

std::unique_ptr<net::Outlet> SimulatedExchange::stream(int status, net::Fields headers) {
  std::ranges::move(headers, std::back_inserter(reply_->headers));
  is_answered_ = true;
  if (!reply_->is_cut && reply_->link.breaks_after == 0) {
    reply_->link.on_break();
    reply_->cut();
  }
  if (!reply_->is_cut) reply_->status = status;
  return std::make_unique<SimulatedOutlet>(reply_);
}

std::unique_ptr<net::Outlet> SimulatedExchange::stream_exactly(int status, net::Fields headers,
                                                               std::uint64_t /*size*/) {
  return stream(status, std::move(headers));
}

void SimulatedExchange::wake_on_close(Signal* signal) {
  if (!is_answered()) reply_->server = signal;
}

Task<> SimulatedResponse::await_change(Instant deadline) {
  using Kind = net::NetworkError::Kind;
  if (reply_->is_cut && !reply_->is_stalled)
    throw net::NetworkError{Kind::broken, "the connection to " + origin_ + " was cut"};
  if (!co_await reply_->client.wait_until(deadline))
    throw net::NetworkError{Kind::timed_out, origin_ + " did not answer in time"};
}

Task<> SimulatedResponse::await_head(Instant deadline) {
  while (!reply_->status || reply_->is_stalled) co_await await_change(deadline);
  if (reply_->link.reply_delay > Duration::zero()) co_await sleep_for(reply_->link.reply_delay);
}

Task<std::string_view> SimulatedResponse::read_some(Duration idle_timeout) {
  const Instant deadline = steady_now() + idle_timeout;
  std::string& unread = reply_->unread;
  while (!closed_ && (reply_->is_stalled || (unread.empty() && !reply_->finished)))
    co_await await_change(deadline);
  const bool was_full = unread.size() > reply_->link.window_bytes;
  piece_ = closed_ ? "" : unread.substr(0, reply_->link.piece_bytes);
  unread.erase(0, piece_.size());
  if (was_full && unread.size() <= reply_->link.window_bytes) reply_->wake_both();
  co_return piece_;
}

Task<std::string> SimulatedResponse::read_all(Duration timeout) {
  const Instant deadline = steady_now() + timeout;
  std::string body;
  do {
    body += co_await read_some(std::chrono::ceil<Duration>(deadline - steady_now()));
  } while (!piece_.empty());
  co_return body;
}

void SimulatedResponse::close() {
  closed_ = true;
  reply_->hang_up();
}

}  // namespace weir

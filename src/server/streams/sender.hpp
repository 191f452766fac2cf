#pragma once

#include "platform/net/http_server.hpp"
#include "server/streams/hub.hpp"

namespace weir {

// Writes to an outlet no faster than its client reads, filling in references from the store piece by piece.
// So a client that stops, even in the middle of a large event, holds one piece.
class Sender {
 public:
  enum class Failure { none, client_gone, stalled, source_gone };

  // `wake` must outlive this. Its owner may have others notify it too.
  Sender(Hub& hub, std::unique_ptr<net::Outlet> outlet, Signal& wake);
  Sender(const Sender&) = delete;
  ~Sender() { outlet_->wake(nullptr); }

  // For text that holds no reference. The next send() waits for what the socket does not take.
  void write(std::string_view text) { outlet_->write(text); }
  // Both return once the socket has taken everything, also of earlier writes; false if it never will.
  Task<bool> send(std::string text);
  Task<bool> finish(std::string text = {});

  [[nodiscard]] Failure failure() const { return outlet_->closed() ? Failure::client_gone : failure_; }
  [[nodiscard]] Duration blocked_for() const { return blocked_for_; }
  [[nodiscard]] const net::Outlet& outlet() const { return *outlet_; }

 private:
  Task<bool> send_blob(const Reference& reference);
  Task<bool> until_unblocked();

  Hub& hub_;
  std::unique_ptr<net::Outlet> outlet_;
  Signal& wake_;
  Duration blocked_for_{};
  Failure failure_ = Failure::none;
};

// A whole reply, whose body may hold references.
Task<> send_reply(Hub& hub, net::Exchange& exchange, net::Response response);

}  // namespace weir

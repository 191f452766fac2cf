#pragma once

#include "server/mcp/endpoint.hpp"
#include "server/streams/sender.hpp"

namespace weir::mcp {

// The reply to one HTTP request: plain JSON if the response is all there is, and otherwise SSE.
class HttpChannel final : public Channel {
 public:
  enum class Form { json, either, sse };

  HttpChannel(Hub& hub, net::Exchange& exchange, Form form, bool in_session)
      : hub_{hub}, exchange_{exchange}, form_{form}, in_session_{in_session} {}

  [[nodiscard]] bool streams() const override { return form_ != Form::json; }
  [[nodiscard]] bool resumes() const override { return streams() && in_session_; }
  Task<> send(Frames frames) override;
  [[nodiscard]] bool blocked() const override { return sender_ && outlet_->blocked(); }
  [[nodiscard]] bool closed() const override;
  void wake_on_close(Signal* signal) override;

  Task<> finish(Response response);

 private:
  // Sends the head, if that is still to do, and gives what must come first in the body.
  std::string open();

  Hub& hub_;
  net::Exchange& exchange_;
  Form form_;
  bool in_session_, sent_ids_ = false;
  Signal writable_;
  Signal* watcher_ = nullptr;
  net::Outlet* outlet_ = nullptr;  // The sender's.
  std::optional<Sender> sender_;
};

}  // namespace weir::mcp

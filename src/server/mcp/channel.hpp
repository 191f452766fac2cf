#pragma once

#include <string>
#include <vector>

#include "platform/runtime/loop.hpp"

namespace weir::mcp {

struct Frame {
  std::string message;  // It may hold references. Empty in a frame that only gives an id.
  std::string id;       // Where the client can resume from; empty for nowhere.
};
using Frames = std::vector<Frame>;

// Where the messages go that come before a request's response. A transport makes one for each request.
class Channel {
 public:
  virtual ~Channel() = default;

  // False if the client can be sent nothing but the response. What is sent is then dropped.
  [[nodiscard]] virtual bool streams() const = 0;
  // Whether frames' ids reach the client, and it can come back with one.
  [[nodiscard]] virtual bool resumes() const = 0;
  // Returns once the client has taken them. Sending none keeps the connection alive.
  virtual Task<> send(Frames frames) = 0;

  // The socket has refused some of what was sent, after send() returned. The next send() waits for it.
  [[nodiscard]] virtual bool blocked() const = 0;
  // The client no longer listens to this request.
  [[nodiscard]] virtual bool closed() const = 0;
  // `signal` is notified when blocked() or closed() turns true. Null takes it back.
  virtual void wake_on_close(Signal* signal) = 0;
};

class ChannelWatch {
 public:
  ChannelWatch(Channel& channel, Signal& signal) : channel_{channel} { channel_.wake_on_close(&signal); }
  ChannelWatch(const ChannelWatch&) = delete;
  ~ChannelWatch() { channel_.wake_on_close(nullptr); }

 private:
  Channel& channel_;
};

}  // namespace weir::mcp

#pragma once

#include <cstdint>
#include <memory>

#include "platform/runtime/send_queue.hpp"
#include "platform/runtime/system_loop.hpp"

namespace weir::net {

// Tells a loop's accepted sockets, and libcurl's, when they are ready. Asio could, but it holds 350 bytes for
// each socket and makes a system call for each wait. So they share an epoll of their own, and Asio waits for
// that.
class Poller {
 public:
  struct Wants {
    bool read = false, write = false;
    bool operator==(const Wants&) const = default;
  };

  class Socket {
   public:
    // Called for as long as it is ready for what it wants. It must not destroy another Socket.
    virtual void on_ready(Wants ready) = 0;

   protected:
    ~Socket() = default;
  };

  explicit Poller(SystemLoop& loop);
  ~Poller();

  // A socket must want nothing before it is closed. False if the kernel has no room to watch it.
  bool change(int descriptor, Socket& socket, Wants from, Wants to);

  SendQueue sends;  // For the same sockets.

 private:
  void await_any();

  struct Epoll;
  std::unique_ptr<Epoll> epoll_;
};

}  // namespace weir::net

#pragma once

#include <span>
#include <string>
#include <vector>

#include "platform/runtime/loop.hpp"

namespace weir::net {

// Holds a loop's small sends until the work that is ready has been done, and then makes them in a row. That
// keeps the kernel's code in the cache, and finds a peer that has several sockets still awake.
class SendQueue {
 public:
  static constexpr std::size_t max_send_bytes = 8 * 1024, max_bytes = 256 * 1024;

  class Socket {
   public:
    // It must not use the queue, or destroy another Socket.
    virtual void on_send_due(std::string_view bytes) = 0;

   protected:
    ~Socket() = default;
  };

  explicit SendQueue(Loop& loop) : loop_{loop} {}

  // False if the caller must send them itself. That is so for the first send of a turn, so that a lone one
  // waits for nothing. A socket that has a send here must flush() before it sends again, or closes.
  [[nodiscard]] bool add(Socket& socket, std::span<const std::string_view> pieces);
  void flush();
  // Sockets have become ready.
  void begin_turn() { has_sent_ = is_flush_due_; }

 private:
  struct Send {
    Socket* socket;
    std::size_t size;
  };

  Loop& loop_;
  bool has_sent_ = false, is_flush_due_ = false;
  std::string bytes_;
  std::vector<Send> sends_;
};

}  // namespace weir::net

#include "platform/runtime/send_queue.hpp"

#include "platform/base/text.hpp"

namespace weir::net {

bool SendQueue::add(Socket& socket, std::span<const std::string_view> pieces) {
  const std::size_t size = total_size(pieces);
  if (size == 0 || size > max_send_bytes) return false;
  if (!std::exchange(has_sent_, true)) return false;
  if (!std::exchange(is_flush_due_, true)) {
    loop_.post([this] {
      has_sent_ = is_flush_due_ = false;
      flush();
    });
  }

  if (bytes_.size() + size > max_bytes) flush();
  for (const std::string_view piece : pieces) bytes_ += piece;
  sends_.push_back({&socket, size});
  return true;
}

void SendQueue::flush() {
  std::string_view rest = bytes_;
  for (const auto [socket, size] : sends_) {
    socket->on_send_due(rest.substr(0, size));
    rest.remove_prefix(size);
  }
  bytes_.clear();
  sends_.clear();
}

}  // namespace weir::net

#include "platform/net/link.hpp"

#include <algorithm>
#include <array>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "platform/base/text.hpp"
#include "platform/runtime/world.hpp"

namespace weir::net {
namespace {

// Enough for a stream's turn, so that those who hoard large replies cannot end streams.
constexpr std::size_t always_kept_bytes = 128 * 1024;

// Assigning an empty string would keep the memory.
void free_buffer(std::string& buffer) { std::string{}.swap(buffer); }

bool would_block() { return errno == EAGAIN || errno == EINTR; }

// Copying a few small pieces together costs less than having the kernel gather them.
ssize_t send_pieces(int socket, std::initializer_list<std::string_view> pieces) {
  std::array<char, 2048> joined;
  const std::size_t size = total_size(pieces);
  if (size == 0) return 0;
  if (pieces.size() == 1) return ::send(socket, pieces.begin()->data(), size, MSG_NOSIGNAL);
  if (size <= joined.size()) {
    char* end = joined.data();
    for (const std::string_view piece : pieces) end = std::ranges::copy(piece, end).out;
    return ::send(socket, joined.data(), size, MSG_NOSIGNAL);
  }

  std::array<iovec, 4> parts{};
  msghdr message{.msg_iov = parts.data()};
  for (const std::string_view piece : pieces)
    parts.at(message.msg_iovlen++) = {const_cast<char*>(piece.data()), piece.size()};
  return ::sendmsg(socket, &message, MSG_NOSIGNAL);
}

}  // namespace

Link::Link(UniqueFd socket, Counted slot, std::shared_ptr<TaskGroup> tasks)
    : socket_{std::move(socket)}, slot_{std::move(slot)}, tasks_{std::move(tasks)} {
  update_wants();
}

void Link::update_wants() {
  if (!is_open()) return;
  const Poller::Wants wants{.read = !ended_ && input().size() < input_ceiling, .write = unsent() > 0};
  if (!poller_.change(socket_.get(), *this, std::exchange(wants_, wants), wants))
    fail(counters()->read_errors);
}

void Link::on_ready(Poller::Wants ready) {
  if (ready.write && wants_.write) send_unsent();
  if (ready.read && wants_.read) receive();
  update_wants();
}

void Link::receive() {
  std::array<char, input_ceiling> buffer;
  const ssize_t result = ::recv(socket_.get(), buffer.data(), input_ceiling - input().size(), 0);
  if (result > 0) {
    on_received({buffer.data(), static_cast<std::size_t>(result)});
  } else if (result == 0) {
    end_input();
  } else if (!would_block()) {
    fail(counters()->read_errors);
  }
}

void Link::on_received(std::string_view bytes) {
  if (!discard_allowance_) {
    input_.erase(0, std::exchange(consumed_, 0)) += bytes;
    changed_.notify();
  } else if (bytes.size() <= *discard_allowance_) {
    *discard_allowance_ -= static_cast<std::uint32_t>(bytes.size());
  } else {
    fail(counters()->read_errors);
  }
}

void Link::end_input() {
  ended_ = true;
  notify_all();
}

void Link::consume(std::size_t count) {
  consumed_ += static_cast<std::uint32_t>(count);
  if (consumed_ == input_.size()) input_.erase(0, std::exchange(consumed_, 0));
  update_wants();
}

void Link::trim_input() {
  if (input_.empty() && input_.capacity() > 4096) free_buffer(input_);
}

void Link::discard_input(std::uint32_t allowance) {
  discard_allowance_ = allowance;
  free_buffer(input_);
  consumed_ = 0;
  update_wants();
}

void Link::send(std::initializer_list<std::string_view> pieces) {
  send_queued();
  if (!is_open()) return;
  has_queued_ = unsent() == 0 && poller_.sends.add(*this, pieces);
  if (!has_queued_) send_or_keep(pieces);
}

void Link::send_queued() {
  if (has_queued_) poller_.sends.flush();
}

void Link::on_send_due(std::string_view bytes) {
  has_queued_ = false;
  send_or_keep({bytes});
  if (unsent() > 0) notify_all();
}

void Link::send_or_keep(std::initializer_list<std::string_view> pieces) {
  const bool was_blocked = unsent() > 0;
  std::size_t taken = was_blocked ? 0 : send_now(pieces);
  if (!is_open()) return;

  const std::size_t refused = total_size(pieces) - taken;
  if (refused == 0) return;

  ServerCounters& all = *counters();
  const std::size_t kept = unsent() + refused;
  if (kept > always_kept_bytes && all.unsent_bytes + refused > all.max_unsent_bytes) {
    fail(all.write_errors);
    return;
  }
  if (!backlog_) backlog_ = std::make_unique<Backlog>();
  auto& [bytes, sent] = *backlog_;
  all.unsent_bytes += kept - bytes.size();
  bytes.erase(0, std::exchange(sent, 0));
  bytes.reserve(kept);
  for (const std::string_view piece : pieces) {
    const std::size_t skipped = std::min(taken, piece.size());
    bytes += piece.substr(skipped);
    taken -= skipped;
  }
  update_wants();
}

std::size_t Link::send_now(std::initializer_list<std::string_view> pieces) {
  const ssize_t count = send_pieces(socket_.get(), pieces);
  if (count >= 0) return static_cast<std::size_t>(count);
  if (!would_block()) fail(counters()->write_errors);
  return 0;
}

void Link::send_if_possible(std::string_view bytes) { send_pieces(socket_.get(), {bytes}); }

void Link::send_unsent() {
  const std::size_t taken = send_now({std::string_view{backlog_->bytes}.substr(backlog_->sent)});
  if (!is_open()) return;
  backlog_->sent += taken;
  if (unsent() > 0) return;
  free_backlog();
  notify_all();
}

void Link::free_backlog() {
  if (backlog_) counters()->unsent_bytes -= backlog_->bytes.size();
  backlog_.reset();
}

Task<> Link::flush(Duration timeout) {
  const Counted busy{counters(), &ServerCounters::busy};
  send_queued();
  while (unsent() > 0) {
    const std::size_t before = unsent();
    const Instant deadline = steady_now() + timeout;
    while (unsent() > 0 && steady_now() < deadline) co_await changed(deadline);
    if (unsent() == before) fail(counters()->timeouts);
  }
}

void Link::expose_backlog() {
  constexpr int bytes = 16 * 1024;
  if (is_open()) ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &bytes, sizeof bytes);
}

void Link::watch(Signal* signal) {
  watcher_ = signal;
  if (watcher_ != nullptr && ended_) watcher_->notify();
}

void Link::stop_sending() {
  send_queued();
  if (is_open()) ::shutdown(socket_.get(), SHUT_WR);
}

void Link::close() {
  send_queued();
  if (!is_open()) return;
  poller_.change(socket_.get(), *this, std::exchange(wants_, {}), {});
  socket_ = UniqueFd{};
  slot_.release();
  free_backlog();
  end_input();
}

void Link::abort() {
  constexpr linger at_once{.l_onoff = 1, .l_linger = 0};
  send_queued();
  if (is_open()) ::setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  Link::close();
}

void Link::fail(ServerCounters::Count& cause) {
  ++cause;
  failed_ = true;
  abort();
}

void Link::notify_all() {
  changed_.notify();
  if (watcher_ != nullptr) watcher_->notify();
}

}  // namespace weir::net

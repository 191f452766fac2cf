#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "platform/base/unique_fd.hpp"
#include "platform/net/server_counters.hpp"
#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/poller.hpp"
#include "platform/runtime/system_loop.hpp"

namespace weir::net {

// An accepted socket, confined to one loop. It is always listening, so a hang-up is noticed at once, and it
// holds memory only for bytes that have come and not been consumed, or that the socket would not yet take.
// TLS is a class of its own on top (tls_link.hpp), so a plain link carries nothing for it.
class Link : Poller::Socket, SendQueue::Socket {
 public:
  // Reading pauses while this much is unconsumed. Under TLS, the end of a record may bring 16 KiB more.
  static constexpr std::size_t input_ceiling = 64 * 1024;

  Link(UniqueFd socket, Counted slot, std::shared_ptr<TaskGroup> tasks);
  Link(const Link&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): posting to a loop fails only without memory.
  virtual ~Link() { Link::close(); }

  [[nodiscard]] std::string_view input() const { return std::string_view{input_}.substr(consumed_); }
  void consume(std::size_t count);
  // Gives back a buffer that a large request has grown.
  void trim_input();
  // Drops all input from now on. A client that sends more than `allowance` is cut off.
  void discard_input(std::uint32_t allowance);

  // Sends up to four pieces in one system call, and copies what the socket does not take. If that is much
  // and the server holds too much already, the client is cut off. A small send may wait in the loop's
  // SendQueue, and counts as unsent only if the socket then refuses it.
  virtual void send(std::initializer_list<std::string_view> pieces);
  void send_queued();
  // Says that all has been sent, where closing the socket would not show that. It may leave bytes unsent.
  virtual void end_output() {}
  [[nodiscard]] std::size_t unsent() const { return backlog_ ? backlog_->bytes.size() - backlog_->sent : 0; }
  // Waits until nothing is unsent, and counts as busy meanwhile. A client that takes nothing for `timeout` is
  // cut off.
  Task<> flush(Duration timeout);
  // Keeps the kernel from queueing more than a little, so that unsent() shows a slow reader.
  void expose_backlog();

  // No more input will come. A client that has closed only its own side can still be sent to.
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] bool failed() const { return failed_; }
  [[nodiscard]] bool is_open() const { return static_cast<bool>(socket_); }
  // For one coroutine: wakes it when input comes, a queued send is refused, the last unsent byte goes, or the
  // link ends.
  [[nodiscard]] auto changed(Instant deadline) { return changed_.wait_until(deadline); }
  // Also notifies this signal of the last three. Null takes it back.
  void watch(Signal* signal);

  virtual void stop_sending();
  virtual void close();
  // Closes with a reset, which tells the client that it did not get everything.
  void abort();

  [[nodiscard]] const std::shared_ptr<ServerCounters>& counters() const { return slot_.counters(); }
  // Those that its server awaits on this loop.
  [[nodiscard]] TaskGroup& tasks() const { return *tasks_; }

 protected:
  virtual void on_received(std::string_view bytes);
  void end_input();
  // What the socket does not take at once is lost, and no error is counted.
  void send_if_possible(std::string_view bytes);
  void fail(ServerCounters::Count& cause);

 private:
  struct Backlog {
    std::string bytes;
    std::size_t sent = 0;
  };

  void on_ready(Poller::Wants ready) override;
  void on_send_due(std::string_view bytes) override;
  void send_or_keep(std::initializer_list<std::string_view> pieces);
  void update_wants();
  void receive();
  void send_unsent();
  void free_backlog();
  std::size_t send_now(std::initializer_list<std::string_view> pieces);
  void notify_all();

  Poller& poller_ = SystemLoop::current().poller();
  UniqueFd socket_;
  Poller::Wants wants_;
  bool ended_ = false, failed_ = false, has_queued_ = false;
  std::uint32_t consumed_ = 0;  // Of `input_`. Erasing a head would move the body behind it.
  Counted slot_;
  std::shared_ptr<TaskGroup> tasks_;
  std::string input_;
  std::unique_ptr<Backlog> backlog_;  // Null while nothing is unsent.
  std::optional<std::uint32_t> discard_allowance_;
  Signal changed_{Signal::Reused{}};
  Signal* watcher_ = nullptr;
};

}  // namespace weir::net

#pragma once

#include <span>

#include "platform/runtime/loop.hpp"
#include "platform/runtime/poller.hpp"
#include "store/postgres/failure.hpp"
#include "store/postgres/rows.hpp"
#include "store/postgres/url.hpp"

struct pg_conn;

namespace weir::postgres {

// One session, on the loop that made it. It does one thing at a time. It keeps no state on the server between
// transactions, not even a prepared statement, so that any pooler may stand between.
class Connection final : net::Poller::Socket {
 public:
  // libpq's own way to connect without blocking still blocks to look names up, and never gives up on a host.
  // So it is done on `thread`. `schema` is quoted.
  static Task<std::unique_ptr<Connection>> open(Loop& thread, const ConnectionParameters& parameters,
                                                std::string schema);
  Connection(const Connection&) = delete;
  ~Connection();

  // Sends them as one pipeline, and gives what each gave, errors too. Those that are not apart share a
  // transaction. It throws if the session breaks, or is silent for `timeout`.
  Task<std::vector<Rows>> exchange(std::span<const Statement> statements, Duration timeout);
  // The same, throwing the first error.
  Task<std::vector<Rows>> run(std::span<const Statement> statements, Duration timeout);
  // Ends the transaction that an error has left open, if there is one.
  Task<> roll_back(Duration timeout);
  // Any number of statements as one text.
  Task<> run_script(const std::string& sql, Duration timeout);
  // The payloads of the notifications that have come, or that come first before the deadline.
  Task<std::vector<std::string>> notifications(Instant deadline);

  // Ends the session, and fails what waits for it.
  void close(Failure why);
  [[nodiscard]] bool is_open() const { return session_ != nullptr; }
  [[nodiscard]] bool is_in_transaction() const;
  [[nodiscard]] int announced_process() const;
  [[nodiscard]] Instant opened_at() const { return opened_at_; }
  // The server's warning during the last exchange, if it gave one.
  [[nodiscard]] const std::string& warning() const { return warning_; }

 private:
  Connection(pg_conn* session, std::string schema);
  void on_ready(net::Poller::Wants ready) override;
  void want(net::Poller::Wants wants);
  void send(const Statement& statement);
  void require(bool has_worked);
  Task<> await_result(Duration timeout);

  pg_conn* session_;
  net::Poller& poller_;
  // libpq closes its own at an error, and the number could be reused before the poller had let go of it.
  int descriptor_;
  net::Poller::Wants wants_;
  std::string schema_, warning_;
  std::optional<Failure> closed_by_;
  Signal ready_;
  Instant opened_at_ = steady_now();
};

}  // namespace weir::postgres

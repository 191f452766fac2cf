#pragma once

#include "store/redis/connection.hpp"
#include "store/redis/redis_store.hpp"

namespace weir::redis {

// A master: keeps a connection to it, and knows whether it is fit for use.
class Node {
 public:
  Node(Address address, Dialer& dialer, const RedisOptions& options);

  // Connects, checks the server twice a second, and connects again, until stop().
  static Task<> run(std::shared_ptr<Node> self);
  void stop();

  [[nodiscard]] const Address& address() const { return address_; }
  // Its first connection has neither succeeded nor failed.
  [[nodiscard]] bool starting() const { return !connection_ && !failure_; }
  // Why it is down, if it is.
  [[nodiscard]] const std::optional<Failure>& failure() const {
    return connection_ ? connection_->failure() : failure_;
  }
  [[nodiscard]] bool up() const { return connection_ && !connection_->failure(); }
  // Only while it is up.
  [[nodiscard]] std::shared_ptr<Connection> connection() const { return connection_; }
  [[nodiscard]] bool full() const { return full_; }
  // Names one connection to one history of the data: it is new whenever either is.
  [[nodiscard]] std::uint64_t session() const { return session_; }

  // Waits until enough replicas have all that was written before, or throws. `barrier` is any write that this
  // master takes.
  Task<> replicate(Command barrier);

 private:
  // The callers whose writes one WAIT covers.
  struct Round {
    Command barrier;
    std::vector<Signal*> waiters;
    std::optional<Failure> failure;
  };

  Task<> serve();
  Task<> inspect(Connection& connection);
  Task<> run_rounds();
  Task<> wait_for_replicas(Command barrier);
  void disconnect(const Failure& failure);
  void log(std::string_view news) const;

  Address address_;
  Dialer& dialer_;
  const RedisOptions& options_;
  std::shared_ptr<Connection> connection_, candidate_;
  std::optional<Failure> failure_;
  std::string term_;
  std::uint64_t session_ = 0;
  bool full_ = false, stopped_ = false;
  Signal wake_;

  std::shared_ptr<Connection> waiting_line_;  // WAIT holds up whatever follows it on its connection.
  std::shared_ptr<Round> next_round_;
  TaskGroup rounds_;
};

}  // namespace weir::redis

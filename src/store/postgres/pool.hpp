#pragma once

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/condition_variable.hpp"
#include "store/postgres/connection.hpp"
#include "store/postgres/postgres_store.hpp"

namespace weir::postgres {

// The connections of one replica. It opens them as they are needed, and while it can open none, it refuses at
// once. All of this belongs to one loop.
class Pool {
  struct GiveBack {
    Pool* pool;
    void operator()(Connection* connection) const { pool->take_back(connection); }
  };

 public:
  using Lease = std::unique_ptr<Connection, GiveBack>;

  Pool(const PostgresOptions& options, const ConnectionParameters& parameters)
      : options_{options}, parameters_{parameters} {}

  Task<Lease> acquire();
  // As Connection::exchange(), for statements that wait for no lock and no standby. So if the server is
  // silent, and answers no others of these meanwhile, it is down.
  Task<std::vector<Rows>> exchange(std::span<const Statement> statements);
  Task<Rows> run(Statement statement);
  // One that is not the pool's.
  Task<std::unique_ptr<Connection>> connect_to(const ConnectionParameters& parameters);

  // A server that has turned read-only may have handed over to another of the URL's hosts.
  void note(const Failure& failure);
  // How many connections have broken. The server may have crashed when this rises.
  [[nodiscard]] std::uint64_t losses() const { return losses_; }

  // Fails all that waits, and all that comes later.
  Task<> close();

 private:
  Task<> add_connection();
  void take_back(Connection* connection);
  void discard(Connection* connection);
  void go_down(const Failure& why);

  const PostgresOptions& options_;
  const ConnectionParameters& parameters_;
  std::unique_ptr<Loop> connecting_thread_ = start_loop("weir-connect");
  std::vector<std::unique_ptr<Connection>> connections_;
  std::vector<Connection*> idle_;
  std::optional<Failure> down_, last_refusal_;
  Instant next_try_, stale_before_, answered_at_;
  std::uint64_t losses_ = 0;
  bool is_closed_ = false, has_worked_ = false;
  ConditionVariable changed_;
  TaskGroup connecting_;
};

}  // namespace weir::postgres

#pragma once

#include <deque>

#include "store/commit.hpp"
#include "store/redis/shared_call.hpp"

namespace weir::redis {

// Sends as one script the commits that come in quick succession, or while earlier ones are with Redis. In
// a Cluster each partition has batches of its own, and elsewhere they all share them.
class Batcher {
 public:
  Batcher(Router& router, const KeySpace& keys, remote::Backlog& backlog, Dialer& dialer)
      : router_{router}, keys_{keys}, backlog_{backlog}, dialer_{dialer} {}

  using Answer = std::array<Reply, 2>;
  // Gives the commit's part of the script's reply. Throws as Router::call() does.
  Task<Answer> commit(const Commit& commit, const ScriptCall& call);

 private:
  struct Waiter : SharedCall<Answer> {
    const Commit& commit;
  };
  struct Line {
    std::deque<Waiter*> waiters;
    std::size_t senders = 0;
    bool gathering = false;  // A sender is waiting for more.
  };

  // If there is work and room for one.
  void start_sender(Line& line);
  Task<> send_batches(Line& line);

  Task<> send_until_answered(std::vector<Waiter*> batch);
  Task<> send(std::vector<Waiter*> batch, std::shared_ptr<Signal> answered);
  [[nodiscard]] Request request_for(std::span<Waiter* const> batch) const;
  static std::vector<Waiter*> take_batch(Line& line);

  Router& router_;
  const KeySpace& keys_;
  remote::Backlog& backlog_;
  Dialer& dialer_;
  std::array<Line, partition_count> lines_;
};

}  // namespace weir::redis

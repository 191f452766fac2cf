#pragma once

#include "store/redis/shared_call.hpp"

namespace weir::redis {

// Sends as one run of a script the calls of it that come in one turn of the loop, since starting a script
// costs more than a small one does. In a Cluster each call goes alone, as keys of two slots cannot share one.
class Gatherer {
 public:
  // The script ends with gathered.lua.
  Gatherer(const Script& script, Router& router, remote::Backlog& backlog, Dialer& dialer)
      : script_{script}, router_{router}, backlog_{backlog}, dialer_{dialer} {}

  // Gives the call's own answer. Throws as Router::call() does.
  Task<Reply> call(std::size_t partition, ScriptCall call);

 private:
  using Waiter = SharedCall<std::array<Reply, 1>>;

  Task<> send_after_turn();
  Task<> send(std::size_t partition, std::vector<Waiter*> waiters);

  const Script& script_;
  Router& router_;
  remote::Backlog& backlog_;
  Dialer& dialer_;
  std::vector<Waiter*> waiters_;
};

}  // namespace weir::redis

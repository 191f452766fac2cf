#pragma once

#include "store/redis/batcher.hpp"
#include "store/redis/format_watcher.hpp"
#include "store/redis/gatherer.hpp"
#include "store/redis/subscriptions.hpp"
#include "store/redis/work_finder.hpp"

namespace weir::redis {

// What a store has from its making, and keeps from one open() to the next.
struct Setup {
  explicit Setup(RedisOptions options);

  RedisOptions options;
  Url url;
  KeySpace keys;
  Tls tls;
  remote::Clock clock;
  remote::Backlog backlog;
};

// All that runs between open() and close(), on the loop that made it.
struct Link {
  Link(Setup& setup, Listener listener);

  // If it throws, everything has been stopped.
  Task<> start();
  Task<> stop();

  Loop& loop = Loop::current();
  Listener listener;
  Dialer dialer;
  Router router;
  Batcher batcher;
  Gatherer adjustments;
  WorkFinder finder;
  Subscriptions subscriptions;
  FormatWatcher format_watcher;

 private:
  Task<> start_parts();
  void hint_work(std::size_t partition);
};

}  // namespace weir::redis

#pragma once

#include "platform/base/problem.hpp"
#include "platform/metrics/metrics.hpp"
#include "platform/runtime/world.hpp"
#include "store/blobs.hpp"
#include "store/catalogue.hpp"
#include "store/counters.hpp"
#include "store/hints.hpp"
#include "store/inbox.hpp"
#include "store/indexes.hpp"
#include "store/logs.hpp"
#include "store/queue.hpp"
#include "store/records.hpp"

namespace weir {

struct StorePressure {
  std::size_t queued = 0, capacity = 0;  // Operations that wait for the store.
  Duration latency{};                    // Of recent operations, or the oldest one's wait if that is longer.
  std::uint64_t operations = 0, errors = 0;
};

// An engine provides these seams, and contract/ holds it to each. It checks conditions and applies changes,
// and knows none of the rules that made them. It reads no clock but in now(), so tests choose the time.
//
// Any loop may call, and is resumed on its own thread. An operation that cannot be done throws a 503 Problem
// promptly: store_unavailable, store_full or store_busy. A write that throws may still have happened.
class Store : public Records,
              public Logs,
              public Indexes,
              public Queue,
              public Counters,
              public Catalogue,
              public Blobs,
              public Hints,
              public Inbox {
 public:
  // Connects, and creates or migrates the format. Throws a Problem if waiting may help, and any other
  // exception if it cannot (a newer format, an eviction policy that loses data). It may be called again after
  // a Problem.
  virtual Task<> open(Listener listener) = 0;
  virtual Task<> close() = 0;
  // Sends a real write and read through every part of the store. It throws store_full only if reads work.
  virtual Task<> check() = 0;
  // Frees a bounded amount of what has expired: blobs, documents, members and numbers.
  virtual Task<> sweep(Time now) = 0;

  // The store's clock, which all replicas share.
  [[nodiscard]] virtual Time now() const = 0;
  // A server's clock is read only now and then, so now() is late to show that it has been stepped. This is
  // how long ago it was read. Nothing if the store is embedded.
  [[nodiscard]] virtual std::optional<Duration> clock_age() const { return std::nullopt; }
  // Corrects now() by the clock of that partition's server, and gives the reading.
  virtual Task<Time> read_clock(std::size_t /*partition*/) { co_return now(); }
  [[nodiscard]] virtual StorePressure pressure() const = 0;
  // Of all operations so far, on the scale metrics::delays.
  [[nodiscard]] virtual metrics::Distribution latencies() const = 0;
};

// No lease is granted or renewed by an older reading of the store's clock. So this long after one replica
// has seen a step of that clock, all go by it.
inline constexpr Duration max_clock_age = 1s;
inline bool is_clock_stale(const Store& store) { return store.clock_age() > max_clock_age; }

inline JobId new_job_id(const User& user) { return make_job_id(user, random_token(job_id_letters)); }

inline Problem store_problem(std::string code, std::string detail) {
  return refuse({.status = 503,
                 .code = std::move(code),
                 .detail = std::move(detail),
                 .hint = "Weir cannot use its storage just now. Nothing is lost; try again shortly.",
                 .retry_after = 1s});
}

}  // namespace weir

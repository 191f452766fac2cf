#pragma once

#include <cstdint>

#include "platform/base/text.hpp"
#include "rules/scaling/queueing.hpp"
#include "rules/scaling/sizing.hpp"

// What a fleet's jobs cost the store that its replicas share.
namespace weir::plan {

enum class StoreKind { postgres, redis };
inline constexpr EnumNames<StoreKind, 2> store_kinds{{"postgres", "redis"}};

// The defaults are the job of `weir bench`, and the server's own settings.
struct StoreUse {
  StoreKind kind = StoreKind::postgres;
  std::int64_t events = 20;  // Lines that a job logs.
  std::int64_t event_bytes = 200;
  std::int64_t batch = 5;  // Lines in one report.
  scaling::Seconds retention = std::chrono::days{3};
  std::int64_t pool = 6;  // store.connections
};

struct StoreNeeds {
  scaling::Seconds cpu_per_job{};
  double bytes_per_job = 0;
  double cores = 0;  // That are busy in the surge.
  double bytes = 0;  // Once the peak has lasted for the whole retention.
  // Of PostgreSQL, the connections of all replicas. Of Redis, the masters that keep each within its share of
  // a core.
  std::int64_t connections = 0, masters = 0;
};

// Each request of `demand` is one job.
StoreNeeds store_needs(const StoreUse& use, const scaling::Demand& demand, std::int64_t replicas);

}  // namespace weir::plan

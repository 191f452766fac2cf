#include "tools/plan/store_costs.hpp"

#include <cmath>

namespace weir::plan {
namespace {

struct UnitCosts {
  scaling::Seconds job_cpu, report_cpu;
  double job_bytes, event_bytes;  // An event's are those beyond its data.
};

// As tests/limits/store-costs.test.mjs measures them. docs/capacity.md has the same figures.
constexpr UnitCosts postgres_costs{
    .job_cpu = 1600us, .report_cpu = 460us, .job_bytes = 2500, .event_bytes = 80};
constexpr UnitCosts redis_costs{.job_cpu = 410us, .report_cpu = 100us, .job_bytes = 2500, .event_bytes = 80};

// Beside its pool, a replica has a connection that listens for hints.
constexpr std::int64_t connections_beside_pool = 1;

}  // namespace

StoreNeeds store_needs(const StoreUse& use, const scaling::Demand& demand, std::int64_t replicas) {
  const bool is_postgres = use.kind == StoreKind::postgres;
  const UnitCosts& costs = is_postgres ? postgres_costs : redis_costs;
  const auto events = static_cast<double>(use.events);
  const double reports = std::ceil(events / static_cast<double>(use.batch));

  StoreNeeds needs{.cpu_per_job = costs.job_cpu + reports * costs.report_cpu,
                   .bytes_per_job = costs.job_bytes +
                                    (events * (costs.event_bytes + static_cast<double>(use.event_bytes)))};
  needs.cores = demand.load().value() * needs.cpu_per_job.count();
  needs.bytes = demand.peak.value() * use.retention.count() * needs.bytes_per_job;
  if (is_postgres) {
    needs.connections = replicas * (use.pool + connections_beside_pool);
  } else {
    needs.masters = std::llround(std::ceil(needs.cores / demand.measured_at));
  }
  return needs;
}

}  // namespace weir::plan

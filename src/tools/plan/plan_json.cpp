#include <cmath>

#include "platform/base/json.hpp"
#include "tools/plan/plan.hpp"

namespace weir::plan {
namespace {

using json::Writer;

Writer json_of(const scaling::Latency& latency) {
  return Writer{}.add("mean_wait_seconds", latency.mean_wait.count()).add("p99_seconds", latency.p99.count());
}

Writer json_of(const CurvePoint& point) {
  return Writer{}
      .add("utilisation", point.utilisation)
      .add("own_queue", json_of(point.own))
      .add("shared_queue", json_of(point.shared));
}

Writer json_of(const scaling::Offer& offer) {
  return Writer{}
      .add("size", offer.size.name)
      .add("replicas", offer.replicas)
      .add("cost", offer.cost.value());
}

Writer json_of(const scaling::Crossing& crossing) {
  return Writer{}
      .add("load", crossing.load)
      .add("cheaper_below", crossing.cheaper_below)
      .add("cheaper_above", crossing.cheaper_above);
}

Writer json_of(const scaling::Outcome& outcome, const scaling::Goal& goal) {
  return json_of(outcome.latency)
      .add("strategy", scaling::strategy_names[outcome.fleet.strategy])
      .add("active", outcome.fleet.active)
      .add("reserve", outcome.fleet.reserve)
      .add("holds", goal.met_by(outcome))
      .add("requests", std::llround(outcome.requests))
      .add("failed", std::llround(outcome.failed))
      .add("degraded", std::llround(outcome.degraded))
      .add("replica_hours", outcome.replica_hours)
      .add("standby_hours", outcome.standby_hours);
}

template <typename Item, typename... Context>
std::vector<Writer> json_of_each(const std::vector<Item>& items, const Context&... context) {
  std::vector<Writer> list;
  list.reserve(items.size());
  for (const Item& item : items) list.push_back(json_of(item, context...));
  return list;
}

Writer json_of(const scaling::MachineChoice& choice) {
  return Writer{}
      .add("cheapest", json_of(choice.offers.front()))
      .add("fleets", json_of_each(choice.offers))
      .add("crossings", json_of_each(choice.crossings))
      .add("largest", choice.largest.name)
      .add("largest_runs_out_at", choice.largest.capacity.value());
}

Writer json_of(const StoreNeeds& needs, StoreKind kind) {
  Writer writer;
  writer.add("kind", store_kinds[kind])
      .add("cpu_seconds_per_job", needs.cpu_per_job.count())
      .add("bytes_per_job", needs.bytes_per_job)
      .add("cores", needs.cores)
      .add("bytes", needs.bytes);
  if (kind == StoreKind::postgres) writer.add("connections", needs.connections);
  if (kind == StoreKind::redis) writer.add("masters", needs.masters);
  return writer;
}

Writer json_of(const scaling::BurstStudy& study, const scaling::Burst& burst) {
  return Writer{}
      .add("load", burst.conditions.burst_load)
      .add("seconds", burst.conditions.burst_length.count())
      .add("reaction_seconds", study.reaction.count())
      .add("reactive_in_time", study.reactive_in_time)
      .add("replicas_to_hold", study.replicas_to_hold)
      .add("target_p99_seconds", burst.goal.p99.count())
      .add("fleets", json_of_each(study.fleets, burst.goal))
      .add("budget", burst.budget)
      .add("within_budget", json_of_each(study.within_budget, burst.goal))
      .add("recommended",
           study.recommended ? std::optional{json_of(*study.recommended, burst.goal)} : std::nullopt);
}

}  // namespace

std::string to_json(const Plan& plan) {
  const Scenario& scenario = plan.scenario;
  const double load = scenario.demand.load().value();
  Writer writer;
  writer.add("replicas", plan.sizing.replicas)
      .add("baseline", plan.sizing.baseline)
      .add("warm_pool", plan.sizing.warm_pool)
      .add("load", load)
      .add("utilisation", plan.sizing.utilisation)
      .add("survivors", plan.sizing.survivors)
      .add("survivor_utilisation", plan.sizing.survivor_utilisation)
      .add("failure_share", plan.sizing.failure_share)
      .add("warnings", plan.warnings)
      .add("service_time_seconds", scenario.latency.service_time.count())
      .add("fixed_delay_seconds", scenario.latency.fixed_delay.count())
      .add("amortised", scenario.latency.amortised)
      .add("curve", json_of_each(plan.curve));
  if (scenario.stream_time) writer.add("open_streams", scaling::in_flight(load, *scenario.stream_time));
  if (scenario.job_time) writer.add("running_jobs", scaling::in_flight(load, *scenario.job_time));
  if (plan.machines) writer.add("machines", json_of(*plan.machines));
  if (plan.store) writer.add("store", json_of(*plan.store, scenario.store->kind));
  if (plan.burst) writer.add("burst", json_of(*plan.burst, *scenario.burst));
  return writer.finish();
}

}  // namespace weir::plan

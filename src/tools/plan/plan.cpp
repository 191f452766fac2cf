#include "tools/plan/plan.hpp"

#include <fmt/core.h>

namespace weir::plan {
namespace {

bool past_ceiling(double utilisation) { return utilisation > scaling::utilisation_ceiling + 1e-9; }

std::vector<std::string> warnings_about(const scaling::Sizing& sizing) {
  std::vector<std::string> warnings;
  if (sizing.replicas < 2)
    warnings.emplace_back("With fewer than two replicas, any failure or deploy is an outage.");
  if (past_ceiling(sizing.survivor_utilisation)) {
    warnings.push_back(fmt::format("The survivors run at {:.1f}%. Past 80%, waits grow steeply.",
                                   sizing.survivor_utilisation * 100));
  } else if (const double after = sizing.utilisation_after_one_failure.value_or(0); past_ceiling(after)) {
    warnings.push_back(
        fmt::format("One failure leaves the rest at {:.1f}%. Past 80%, waits grow steeply.", after * 100));
  }
  return warnings;
}

}  // namespace

CurvePoint Plan::curve_at(double utilisation) const {
  const scaling::LatencyCurve& latency = scenario.latency;
  const double of_queue = latency.queue_utilisation(utilisation);
  CurvePoint point{.utilisation = utilisation,
                   .own = scaling::own_queue(of_queue, latency.service_time),
                   .shared = scaling::shared_queue(sizing.survivors, of_queue, latency.service_time)};
  point.own.p99 += latency.fixed_delay;
  point.shared.p99 += latency.fixed_delay;
  return point;
}

Plan make_plan(const Scenario& scenario) {
  Plan plan{.scenario = scenario, .sizing = size_fleet(scenario.demand)};
  plan.warnings = warnings_about(plan.sizing);
  for (const double utilisation : {0.5, 0.7, 0.8, 0.9, 0.95})
    plan.curve.push_back(plan.curve_at(utilisation));
  if (!scenario.sizes.empty()) plan.machines = compare_machines(scenario.sizes, scenario.demand);
  if (scenario.store) plan.store = store_needs(*scenario.store, scenario.demand, plan.sizing.replicas);
  if (scenario.burst) plan.burst = study_burst(scenario.demand, *scenario.burst);
  return plan;
}

}  // namespace weir::plan

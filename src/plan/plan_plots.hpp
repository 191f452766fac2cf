#pragma once

#include "plan/plan.hpp"

namespace weir::plan {

Plot queueing_plot(const Plan& plan);
// Needs plan.machines.
Plot cost_plot(const Plan& plan);
Plot latency_timeline(std::span<const capacity::Outcome> outcomes, const capacity::Conditions& conditions);
Plot replica_timeline(std::span<const capacity::Outcome> outcomes, const capacity::Conditions& conditions);

}  // namespace weir::plan

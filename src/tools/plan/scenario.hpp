#pragma once

#include "rules/scaling/burst.hpp"
#include "rules/scaling/latency_curve.hpp"
#include "rules/scaling/machines.hpp"
#include "tools/plan/inputs.hpp"
#include "tools/plan/store_costs.hpp"

namespace weir::plan {

using scaling::Seconds;

struct Scenario {
  scaling::Demand demand;
  scaling::LatencyCurve latency;
  std::string service_time_source;  // Completes "The service time is …, ".
  std::optional<Seconds> stream_time, job_time;
  std::vector<scaling::MachineSize> sizes;
  std::optional<StoreUse> store;
  std::optional<scaling::Burst> burst;
  std::vector<MeasuredStep> steps;
};

// Throws a Problem that names the flag, or the key and its line.
Scenario read_scenario(const Inputs& inputs);

}  // namespace weir::plan

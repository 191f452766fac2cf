#pragma once

#include "capacity/burst.hpp"
#include "capacity/machines.hpp"
#include "plan/inputs.hpp"

namespace weir::plan {

using capacity::Seconds;

struct Scenario {
  capacity::Demand demand;
  Seconds service_time{};
  std::string service_time_source;  // Completes "The service time is …, ".
  std::optional<Seconds> stream_time, job_time;
  std::vector<capacity::MachineSize> sizes;
  std::optional<capacity::Burst> burst;
  std::vector<MeasuredStep> steps;
};

// Throws a Problem that names the flag, or the key and its line.
Scenario read_scenario(const Inputs& inputs);

}  // namespace weir::plan

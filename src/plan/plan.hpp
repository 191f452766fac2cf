#pragma once

#include "plan/document.hpp"
#include "plan/scenario.hpp"

namespace weir::plan {

struct CurvePoint {
  double utilisation = 0;
  capacity::Latency own, shared;
};

// All that is worked out from a scenario.
struct Plan {
  Scenario scenario;
  capacity::Sizing sizing;
  std::vector<std::string> warnings;
  std::vector<CurvePoint> curve;
  std::optional<capacity::MachineChoice> machines;
  std::optional<capacity::BurstStudy> burst;

  [[nodiscard]] CurvePoint curve_at(double utilisation) const;
};

Plan make_plan(const Scenario& scenario);

Document describe(const Plan& plan);
std::string to_json(const Plan& plan);

}  // namespace weir::plan

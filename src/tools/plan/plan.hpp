#pragma once

#include "tools/plan/document.hpp"
#include "tools/plan/scenario.hpp"

namespace weir::plan {

struct CurvePoint {
  double utilisation = 0;
  scaling::Latency own, shared;
};

// All that is worked out from a scenario.
struct Plan {
  Scenario scenario;
  scaling::Sizing sizing;
  std::vector<std::string> warnings;
  std::vector<CurvePoint> curve;
  std::optional<scaling::MachineChoice> machines;
  std::optional<StoreNeeds> store;
  std::optional<scaling::BurstStudy> burst;

  [[nodiscard]] CurvePoint curve_at(double utilisation) const;
};

Plan make_plan(const Scenario& scenario);

Document describe(const Plan& plan);
std::string to_json(const Plan& plan);

}  // namespace weir::plan

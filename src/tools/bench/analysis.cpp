#include "tools/bench/analysis.hpp"

#include <algorithm>
#include <cmath>

#include "rules/scaling/latency_curve.hpp"

namespace weir::bench {
namespace {

constexpr double first_rate = 10;
constexpr double runaway_latency = 10, least_kept_up = 0.9, most_refused = 0.01;
// Below this a p99 is noise, and no base for a multiple.
constexpr Seconds least_base_p99 = 25ms;
// A lighter step has too few jobs for a p99, and near 100% a small error in the CPU is a large one in the
// model.
constexpr double least_fitted_cpu = 0.2, most_fitted_cpu = 0.92;
constexpr std::size_t least_fitted_steps = 3;

plan::MeasuredStep for_one_replica(const Step& step) {
  return {step.offered / static_cast<double>(step.replicas), step.utilisation, step.p50, step.p99};
}

// One step's p99 may be a single stall, so the curve through all the busy steps says more.
void fit_p99(plan::Measurement& measurement) {
  std::vector<scaling::LatencySample> samples;
  for (const plan::MeasuredStep& step : measurement.steps) {
    if (step.utilisation >= least_fitted_cpu && step.utilisation <= most_fitted_cpu && step.p99 > 0s)
      samples.push_back({step.utilisation, step.p99});
  }
  if (samples.size() < least_fitted_steps) return;
  const scaling::LatencyCurve curve = scaling::fit_curve(samples);
  measurement.p99 = curve.p99_at(measurement.measured_at);
  measurement.fixed_delay = curve.fixed_delay;
  measurement.amortised = curve.amortised;
}

}  // namespace

Seconds quantile(std::span<const Seconds> sorted, double share) {
  if (sorted.empty()) return {};
  const auto rank = static_cast<std::size_t>(std::ceil(share * static_cast<double>(sorted.size())));
  return sorted[std::clamp<std::size_t>(rank, 1, sorted.size()) - 1];
}

bool ran_away(const Step& step, const Step& lightest) {
  // Few jobs cannot show a shortfall: one that ends just outside the window would pass for it.
  const bool fell_behind = step.jobs >= 100 && step.completed < least_kept_up * step.offered;
  return fell_behind || step.unfinished > 0 || step.refused > most_refused * step.offered ||
         step.p99 > runaway_latency * std::max(lightest.p99, least_base_p99);
}

std::optional<double> next_rate(std::span<const Step> steps) {
  if (steps.empty()) return first_rate;
  const Step& last = steps.back();
  if (ran_away(last, steps.front())) return std::nullopt;
  const double growth = last.utilisation < 0.1 ? 3 : last.utilisation < 0.35 ? 2 : 1.25;
  return std::ceil(last.rate * growth);
}

std::optional<plan::Measurement> measure(std::vector<Step> steps) {
  std::ranges::sort(steps, {}, &Step::rate);
  const auto runaway =
      std::ranges::find_if(steps, [&](const Step& step) { return ran_away(step, steps.front()); });
  plan::Measurement measurement;
  std::transform(steps.begin(), runaway, std::back_inserter(measurement.steps), for_one_replica);
  const auto& held = measurement.steps;
  if (held.empty()) return std::nullopt;
  if (runaway != steps.end()) measurement.knee = held.back().load;
  measurement.service_time = steps.front().mean;

  const auto above = std::ranges::find_if(
      held, [&](const plan::MeasuredStep& step) { return step.utilisation >= measurement.measured_at; });
  if (above == held.begin() || above == held.end()) {
    const plan::MeasuredStep& nearest = above == held.end() ? held.back() : *above;
    measurement.capacity = nearest.load;
    measurement.measured_at = std::clamp(nearest.utilisation, 0.01, 0.99);
    measurement.p99 = nearest.p99;
  } else {
    const plan::MeasuredStep& below = *std::prev(above);
    const double way =
        (measurement.measured_at - below.utilisation) / (above->utilisation - below.utilisation);
    measurement.capacity = std::lerp(below.load, above->load, way);
    measurement.p99 = below.p99 + (above->p99 - below.p99) * way;
  }
  // A few digits are all that was measured, and the planner's exact arithmetic takes them as written.
  measurement.capacity = std::round(measurement.capacity * 100) / 100;
  measurement.measured_at = std::round(measurement.measured_at * 100) / 100;
  fit_p99(measurement);
  return measurement;
}

}  // namespace weir::bench

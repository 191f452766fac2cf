#include "rules/scaling/latency_curve.hpp"

#include <algorithm>
#include <cmath>

namespace weir::scaling {
namespace {

// Samples that happen to be level must not promise that nothing ever queues.
constexpr double most_fixed_share = 0.75;
constexpr int most_amortised_percent = 25;
// Amortised work shows only in how a busy replica's curve bends, and any three samples fit three unknowns.
constexpr double least_busy_cpu = 0.8;
constexpr std::size_t least_samples_for_a_bend = 4;

LatencyCurve fit_with(double amortised, std::span<const LatencySample> samples) {
  // The p99 is linear in the other two unknowns. Each term is what one second of an unknown adds, as a share
  // of the sample.
  const LatencyCurve one_second_of_service{.service_time = 1s, .amortised = amortised};
  double fixed = 0, queued = 0, fixed_squared = 0, queued_squared = 0, mixed = 0;
  for (const auto& [utilisation, p99] : samples) {
    const double by_delay = 1s / p99, by_service = one_second_of_service.p99_at(utilisation) / p99;
    fixed += by_delay;
    queued += by_service;
    fixed_squared += by_delay * by_delay;
    queued_squared += by_service * by_service;
    mixed += by_delay * by_service;
  }
  const double determinant = fixed_squared * queued_squared - mixed * mixed;
  const bool is_determined = determinant > 1e-6 * fixed_squared * queued_squared;
  const double best_delay = is_determined ? (fixed * queued_squared - queued * mixed) / determinant : 0;
  const double delay_without_queueing = std::min(fixed / fixed_squared, queued / mixed);
  const double delay = std::clamp(best_delay, 0.0, most_fixed_share * delay_without_queueing);
  return {Seconds{delay}, Seconds{(queued - delay * mixed) / queued_squared}, amortised};
}

double squared_error(const LatencyCurve& curve, std::span<const LatencySample> samples) {
  double sum = 0;
  for (const auto& [utilisation, p99] : samples) sum += std::pow(curve.p99_at(utilisation) / p99 - 1, 2);
  return sum;
}

bool can_show_a_bend(std::span<const LatencySample> samples) {
  return samples.size() >= least_samples_for_a_bend &&
         std::ranges::max(samples, {}, &LatencySample::utilisation).utilisation >= least_busy_cpu;
}

}  // namespace

LatencyCurve fit_curve(std::span<const LatencySample> samples) {
  LatencyCurve best = fit_with(0, samples);
  if (!can_show_a_bend(samples)) return best;
  for (int percent = 1; percent <= most_amortised_percent; ++percent) {
    const LatencyCurve curve = fit_with(percent / 100.0, samples);
    if (squared_error(curve, samples) < squared_error(best, samples)) best = curve;
  }
  return best;
}

}  // namespace weir::scaling

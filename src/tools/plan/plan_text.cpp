#include <cmath>

#include <fmt/core.h>

#include "platform/base/units.hpp"
#include "tools/plan/plan.hpp"
#include "tools/plan/plan_plots.hpp"

namespace weir::plan {
namespace {

using scaling::Outcome;
using scaling::Strategy;
using Blocks = std::vector<Block>;

std::string figure(double value) { return fmt::format("{:.10g}", value); }
std::string figure(scaling::Rational value) { return figure(value.value()); }
std::string percent(double share) { return fmt::format("{:.4g}%", std::round(share * 1000) / 10); }
std::string time_text(Seconds time) {
  if (time < 10us) return "<0.01 ms";
  return time < 999.5ms ? fmt::format("{:.3g} ms", time.count() * 1000)
                        : figure(std::round(time.count() * 100) / 100) + " s";
}

template <typename... Arguments>
Paragraph say(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  return {fmt::format(text, std::forward<Arguments>(arguments)...)};
}
Paragraph as_answer(const Paragraph& paragraph) { return {paragraph.text, Paragraph::Tone::answer}; }
Paragraph as_warning(const Paragraph& paragraph) { return {paragraph.text, Paragraph::Tone::warning}; }

void describe_sizing(const Plan& plan, Blocks& blocks) {
  const scaling::Demand& demand = plan.scenario.demand;
  const scaling::Sizing& sizing = plan.sizing;
  const std::string ratio =
      fmt::format("{} × {} / {}", figure(demand.peak), figure(demand.surge), figure(demand.capacity));
  blocks.emplace_back(Heading{"Replicas"});
  blocks.emplace_back(as_answer(
      demand.headroom
          ? say("replicas = ceil({} × {}) = {}", ratio, figure(*demand.headroom + 1), sizing.replicas)
          : say("replicas = ceil({}) + {} = {} + {} = {}", ratio, demand.failures, sizing.survivors,
                demand.failures, sizing.replicas)));
  blocks.emplace_back(say("At {}/s the fleet runs at {}. With {} lost, the {} left run at {}.",
                          figure(demand.load()), percent(sizing.utilisation), sizing.spare, sizing.survivors,
                          percent(sizing.survivor_utilisation)));
  blocks.emplace_back(say("One failure takes {} of the capacity.", percent(sizing.failure_share)));
  blocks.emplace_back(say("baseline = {} (the formula without the surge), warm_pool = {} (the rest)",
                          sizing.baseline, sizing.warm_pool));
  for (const std::string& warning : plan.warnings)
    blocks.emplace_back(as_warning(say("Warning: {}", warning)));
}

void describe_queueing(const Plan& plan, Blocks& blocks) {
  const Scenario& scenario = plan.scenario;
  const scaling::LatencyCurve& latency = scenario.latency;
  blocks.emplace_back(Heading{"Queueing"});
  blocks.emplace_back(
      say("The service time is {}, {}.", time_text(latency.service_time), scenario.service_time_source));
  if (latency.fixed_delay > 0s)
    blocks.emplace_back(say("Each p99 includes a fixed delay of {}.", time_text(latency.fixed_delay)));
  if (latency.amortised > 0)
    blocks.emplace_back(say("{} of the CPU is amortised, and builds no queue.", percent(latency.amortised)));
  blocks.emplace_back(say(
      "Behind round-robin each replica has its own queue (M/M/1); \"shared\" is one queue for {} (Erlang C).",
      plan.sizing.survivors));
  Table table{{{"Utilisation", "Mean wait", "p99", "Shared wait", "Shared p99"}}};
  for (const CurvePoint& point : plan.curve) {
    table.rows.push_back({percent(point.utilisation), time_text(point.own.mean_wait),
                          time_text(point.own.p99), time_text(point.shared.mean_wait),
                          time_text(point.shared.p99)});
  }
  blocks.emplace_back(table);
  blocks.emplace_back(queueing_plot(plan));

  const double load = scenario.demand.load().value();
  const auto little = [&](Seconds stay, std::string_view what) {
    blocks.emplace_back(say("Little's law: {}/s × {} = {:.0f} {}.", figure(load), time_text(stay),
                            scaling::in_flight(load, stay), what));
  };
  little(latency.service_time / (1 - latency.queue_utilisation(plan.sizing.utilisation)),
         "requests in flight");
  if (scenario.stream_time) little(*scenario.stream_time, "open streams");
  if (scenario.job_time) little(*scenario.job_time, "running jobs");
}

void describe_machines(const Plan& plan, Blocks& blocks) {
  const scaling::MachineChoice& choice = *plan.machines;
  const scaling::Offer& best = choice.offers.front();
  blocks.emplace_back(Heading{"Bigger or more machines"});
  blocks.emplace_back(as_answer(
      say("The cheapest fleet is {} × {}, at {}.", best.replicas, best.size.name, figure(best.cost))));
  Table table{{{"Size", "Capacity", "Price", "Replicas", "Cost", "One failure takes"}}};
  for (const scaling::Offer& offer : choice.offers) {
    table.rows.push_back({offer.size.name, figure(offer.size.capacity), figure(offer.size.price),
                          std::to_string(offer.replicas), figure(offer.cost),
                          percent(1 / static_cast<double>(offer.replicas))});
  }
  blocks.emplace_back(table);
  for (const scaling::Crossing& crossing : choice.crossings) {
    blocks.emplace_back(say("Above about {:.0f}/s, {} costs less than {}.", crossing.load,
                            crossing.cheaper_above, crossing.cheaper_below));
  }
  if (choice.crossings.empty())
    blocks.emplace_back(say("The trends do not cross: no dearer machine is cheaper by the request."));
  blocks.emplace_back(say("The largest machine, {}, runs out at {}/s. Beyond that only more machines help.",
                          choice.largest.name, figure(choice.largest.capacity)));
  blocks.emplace_back(cost_plot(plan));
}

std::string size_text(double bytes) {
  for (const auto* unit : {"B", "kB", "MB", "GB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return figure(std::round(bytes * 10) / 10) + " TB";
}

void describe_store(const Plan& plan, Blocks& blocks) {
  constexpr std::int64_t usual_max_connections = 100, reserved_for_superusers = 3;
  const StoreUse& use = *plan.scenario.store;
  const StoreNeeds& needs = *plan.store;
  const scaling::Demand& demand = plan.scenario.demand;
  const bool is_postgres = use.kind == StoreKind::postgres;
  blocks.emplace_back(Heading{"The store"});
  blocks.emplace_back(
      as_answer(say("{} needs about {:.2f} cores and {} of {}.", is_postgres ? "PostgreSQL" : "Redis",
                    needs.cores, size_text(needs.bytes), is_postgres ? "disk" : "memory")));
  blocks.emplace_back(say("A job of {} lines of {} bytes, {} to a report, costs {} of CPU and {}.",
                          use.events, use.event_bytes, use.batch, time_text(needs.cpu_per_job),
                          size_text(needs.bytes_per_job)));
  blocks.emplace_back(
      say("The cores are for {}/s. The space is for {}/s, kept up for the whole retention of {}.",
          figure(demand.load()), figure(demand.peak),
          units::format_duration(std::chrono::round<Duration>(use.retention))));
  if (is_postgres)
    blocks.emplace_back(say("{} replicas open {} connections.", plan.sizing.replicas, needs.connections));
  if (needs.connections > usual_max_connections - reserved_for_superusers) {
    blocks.emplace_back(
        as_warning(say("Warning: That is more than PostgreSQL allows by default. Raise max_connections, or "
                       "use PgBouncer.")));
  }
  if (needs.masters > 1) {
    blocks.emplace_back(
        as_warning(say("Warning: One Redis uses one core. At {} each, this takes a Cluster of {} masters.",
                       percent(demand.measured_at), needs.masters)));
  }
}

std::string layout_of(const scaling::Fleet& fleet) {
  if (fleet.reserve == 0) return std::to_string(fleet.active);
  if (fleet.strategy == Strategy::reactive)
    return fmt::format("{} to {}", fleet.active, fleet.active + fleet.reserve);
  return fmt::format("{} + {} standby", fleet.active, fleet.reserve);
}

void describe_outcomes(std::span<const Outcome> outcomes, const scaling::Burst& burst, Blocks& blocks) {
  Table table{{{"Fleet", "Replicas", "p99", "Failed", "Degraded", "Replica-hours", "On standby", "Holds"}}};
  for (const Outcome& outcome : outcomes) {
    table.rows.push_back(
        {std::string{scaling::strategy_names[outcome.fleet.strategy]}, layout_of(outcome.fleet),
         time_text(outcome.latency.p99),
         fmt::format("{:.0f} ({})", outcome.failed, percent(outcome.share(outcome.failed))),
         percent(outcome.share(outcome.degraded)), fmt::format("{:.2f}", outcome.replica_hours),
         fmt::format("{:.2f}", outcome.standby_hours), burst.goal.met_by(outcome) ? "yes" : "no"});
  }
  blocks.emplace_back(table);
  blocks.emplace_back(latency_timeline(outcomes, burst.conditions));
  blocks.emplace_back(replica_timeline(outcomes, burst.conditions));
}

void describe_burst(const Plan& plan, Blocks& blocks) {
  const scaling::Burst& burst = *plan.scenario.burst;
  const scaling::Conditions& conditions = burst.conditions;
  const scaling::BurstStudy& study = *plan.burst;
  blocks.emplace_back(Heading{fmt::format("A burst of {}/s for {}", figure(conditions.burst_load),
                                          time_text(conditions.burst_length))});
  blocks.emplace_back(as_answer(
      say("Reactive scaling {}: new replicas serve after {} ({} to decide, {} to start).",
          study.reactive_in_time ? "arrives before the burst ends" : "comes too late",
          time_text(study.reaction), time_text(conditions.scaling_delay), time_text(conditions.cold_start))));
  blocks.emplace_back(say("With {} lost, the burst asks {} of the baseline and {} of the whole fleet.",
                          conditions.failures, percent(study.baseline_utilisation),
                          percent(study.fleet_utilisation)));
  blocks.emplace_back(
      say("What would hold it in full: {} replicas, started beforehand ({} more than the baseline).",
          study.replicas_to_hold, study.replicas_to_hold - plan.sizing.baseline));
  blocks.emplace_back(say(
      "Simulated for {} with seed {}. A fleet holds if its p99 is within {} and at most {} of requests fail.",
      time_text(conditions.duration), conditions.seed, time_text(burst.goal.p99),
      percent(burst.goal.failed_share)));
  describe_outcomes(study.fleets, burst, blocks);
  if (!burst.budget) return;

  blocks.emplace_back(Heading{fmt::format("Within a budget of {}", *burst.budget)});
  if (const auto& best = study.recommended) {
    blocks.emplace_back(as_answer(say("Recommended: {}, {}. Its p99 is {}, and {} of answers are degraded.",
                                      scaling::strategy_names[best->fleet.strategy], layout_of(best->fleet),
                                      time_text(best->latency.p99), percent(best->share(best->degraded)))));
  } else {
    blocks.emplace_back(as_warning(say("No fleet within the budget holds.")));
  }
  describe_outcomes(study.within_budget, burst, blocks);
}

}  // namespace

Document describe(const Plan& plan) {
  Document document{.title = "Capacity plan"};
  describe_sizing(plan, document.blocks);
  describe_queueing(plan, document.blocks);
  if (plan.machines) describe_machines(plan, document.blocks);
  if (plan.store) describe_store(plan, document.blocks);
  if (plan.burst) describe_burst(plan, document.blocks);
  return document;
}

}  // namespace weir::plan

#include "tools/plan/scenario.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "platform/base/problem.hpp"
#include "platform/base/units.hpp"

namespace weir::plan {
namespace {

using scaling::Rational;

constexpr std::int64_t most_replicas = 100'000;
constexpr std::int64_t most_simulated_replicas = 2000;
constexpr double most_simulated_requests = 2e8;

Problem must_be(const Given& given, std::string_view expected) {
  return invalid(fmt::format("{} must be {}, not \"{}\"", given.origin, expected, given.text));
}

// `unit` may follow the number.
Rational positive_number(const Given& given, std::string_view unit = "") {
  std::string_view text = trim(given.text);
  if (text.ends_with(unit)) text.remove_suffix(unit.size());
  const auto number = Rational::parse(text);
  if (!number || *number == 0) throw must_be(given, "a number above zero");
  return *number;
}

Rational as_rate(const Given& given) { return positive_number(given, "/s"); }

Rational as_factor(const Given& given) {
  const Rational factor = positive_number(given, "x");
  if (factor < 1) throw must_be(given, "at least 1");
  return factor;
}

Rational as_percentage(const Given& given) {
  if (!trim(given.text).ends_with('%')) throw must_be(given, "a percentage, such as 70%");
  return positive_number(given, "%") / 100;
}

double as_share(const Given& given) {
  const Rational share = as_percentage(given);
  if (!(share < 1)) throw must_be(given, "under 100%");
  return share.value();
}

Seconds as_time(const Given& given) {
  const auto time = units::parse_duration(trim(given.text));
  if (!time || *time <= 0s) throw must_be(given, "a time above zero with a unit, such as 45s or 50ms");
  return *time;
}

Seconds as_simulated_time(const Given& given) {
  const Seconds time = as_time(given);
  if (time > 1h) throw must_be(given, "at most 1h");
  return time;
}

template <std::int64_t least, std::int64_t most = most_replicas>
std::int64_t as_count(const Given& given) {
  const auto count = parse_number<std::int64_t>(trim(given.text));
  if (count && *count >= least && *count <= most) return *count;
  throw must_be(given, fmt::format("a whole number from {} to {}", least, most));
}

bool as_shared(const Given& given) {
  if (given.text != "own" && given.text != "shared") throw must_be(given, "own or shared");
  return given.text == "shared";
}

StoreKind as_store(const Given& given) {
  if (const auto kind = store_kinds.find(given.text)) return *kind;
  throw must_be(given, "postgres or redis");
}

class InputReader {
 public:
  explicit InputReader(const Inputs& inputs) : values_{inputs.values} {}

  [[nodiscard]] const Given* find(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? nullptr : &found->second;
  }
  template <typename Value>
  std::optional<Value> get(std::string_view name, Value (*parse)(const Given&)) const {
    const Given* given = find(name);
    return given ? std::optional{parse(*given)} : std::nullopt;
  }
  [[nodiscard]] Rational required_rate(std::string_view name) const {
    if (const auto rate = get(name, as_rate)) return *rate;
    throw invalid(fmt::format("--{} is required, as in: weir plan --peak 600 --capacity 100", name));
  }
  void refuse_both(std::string_view one, std::string_view other) const {
    if (!find(one) || !find(other)) return;
    throw invalid(fmt::format("give {} or {}, not both", find(one)->origin, find(other)->origin));
  }

 private:
  const decltype(Inputs::values)& values_;
};

scaling::Demand read_demand(const InputReader& reader) {
  reader.refuse_both("failures", "headroom");
  const scaling::Demand demand{.peak = reader.required_rate("peak"),
                               .surge = reader.get("surge", as_factor).value_or(1),
                               .capacity = reader.required_rate("capacity"),
                               .measured_at = reader.get("measured-at", as_share).value_or(0.7),
                               .failures = reader.get("failures", as_count<0>).value_or(1),
                               .headroom = reader.get("headroom", as_percentage)};
  if (demand.peak.value() * demand.surge.value() / demand.capacity.value() > most_replicas) {
    throw invalid(fmt::format("--peak, --surge and --capacity come to over {} replicas", most_replicas));
  }
  return demand;
}

void read_latency(const InputReader& reader, Scenario& scenario) {
  reader.refuse_both("service-time", "p99");
  const scaling::Demand& demand = scenario.demand;
  scaling::LatencyCurve& latency = scenario.latency;
  latency.fixed_delay = reader.get("fixed-delay", as_time).value_or(0s);
  latency.amortised = reader.get("amortised", as_share).value_or(0);
  const double queue_utilisation = latency.queue_utilisation(demand.measured_at);
  if (const auto time = reader.get("service-time", as_time)) {
    latency.service_time = *time;
    scenario.service_time_source = "as given";
  } else if (const auto p99 = reader.get("p99", as_time)) {
    if (latency.fixed_delay >= *p99) throw must_be(*reader.find("fixed-delay"), "less than the p99");
    latency.service_time = scaling::service_time_for(*p99 - latency.fixed_delay, queue_utilisation);
    scenario.service_time_source = "from the measured p99";
  } else {
    latency.service_time = Seconds{queue_utilisation / demand.capacity.value()};
    scenario.service_time_source = "from the capacity (--p99 or --service-time gives a better one)";
  }
}

std::optional<StoreUse> read_store(const InputReader& reader) {
  StoreUse use;
  use.events = reader.get("events", as_count<0, 10'000'000>).value_or(use.events);
  use.event_bytes = reader.get("event-bytes", as_count<1, 10'000'000>).value_or(use.event_bytes);
  use.batch = reader.get("batch", as_count<1>).value_or(use.batch);
  use.retention = reader.get("retention", as_time).value_or(use.retention);
  use.pool = reader.get("store-connections", as_count<1>).value_or(use.pool);
  if (const auto kind = reader.get("store", as_store)) {
    use.kind = *kind;
    return use;
  }
  for (const auto* name : {"events", "event-bytes", "batch", "retention", "store-connections"}) {
    if (const Given* given = reader.find(name))
      throw invalid(given->origin + " needs --store, such as --store postgres");
  }
  return std::nullopt;
}

// Without --burst, the other options are still checked.
std::optional<scaling::Burst> read_burst(const InputReader& reader, const Scenario& scenario) {
  const scaling::Demand& demand = scenario.demand;
  // Simulated replicas serve one request at a time.
  const scaling::LatencyCurve latency = scenario.latency.unamortised_through(demand.measured_at);
  const Seconds p99_at_knee = latency.p99_at(0.9);
  scaling::Burst burst{
      .multiple = demand.surge,
      .goal = {.p99 = reader.get("target-p99", as_time).value_or(std::max<Seconds>(250ms, p99_at_knee))},
      .budget = reader.get("budget", as_count<1>)};
  scaling::Conditions& conditions = burst.conditions;
  conditions.cold_start = reader.get("cold-start", as_simulated_time).value_or(60s);
  conditions.scaling_delay =
      reader.get("scaling-delay", as_simulated_time).value_or(conditions.scaling_delay);
  conditions.drain = reader.get("drain", as_simulated_time).value_or(conditions.drain);
  conditions.timeout =
      reader.get("timeout", as_time).value_or(std::max(conditions.timeout, 2 * burst.goal.p99));
  conditions.degraded_cost = reader.get("degraded-cost", as_share).value_or(conditions.degraded_cost);
  conditions.shared_queue = reader.get("queue", as_shared).value_or(false);
  conditions.seed = static_cast<std::uint64_t>(reader.get("seed", as_count<0, INT64_MAX>).value_or(1));

  const Given* given = reader.find("burst");
  if (!given) {
    for (const auto* name : {"budget", "cold-start"}) {
      if (reader.find(name)) throw invalid(reader.find(name)->origin + " needs --burst, such as --burst 45s");
    }
    return std::nullopt;
  }
  std::string_view text = given->text;
  if (text.find(':') != std::string_view::npos) {
    burst.multiple = as_factor({std::string{take_until(text, ':')}, "the multiple in " + given->origin});
  }
  conditions.burst_length = as_simulated_time({std::string{text}, given->origin});
  conditions.load = demand.peak.value();
  conditions.burst_load = (demand.peak * burst.multiple).value();
  conditions.saturation = demand.capacity.value() / demand.measured_at;
  conditions.service_time = latency.service_time;
  conditions.fixed_delay = latency.fixed_delay;
  const scaling::Sizing sizing = size_fleet(demand);
  conditions.failures =
      demand.headroom ? sizing.baseline - (demand.peak / demand.capacity).ceil() : demand.failures;
  // Long enough for a reactive fleet to arrive, wait out the signal's five minutes, and leave.
  conditions.duration =
      std::max(conditions.duration, conditions.burst_start + conditions.burst_length + 5min +
                                        conditions.cold_start + conditions.scaling_delay + conditions.drain);

  if (std::max(sizing.replicas, demand.replicas_for(demand.peak * burst.multiple)) >
      most_simulated_replicas) {
    throw invalid(fmt::format("{} can simulate at most {} replicas", given->origin, most_simulated_replicas));
  }
  if (simulation_effort(conditions) > most_simulated_requests) {
    throw invalid(given->origin + " has too many requests to simulate; give a longer --service-time");
  }
  return burst;
}

}  // namespace

Scenario read_scenario(const Inputs& inputs) {
  const InputReader reader{inputs};
  Scenario scenario{.demand = read_demand(reader),
                    .stream_time = reader.get("stream-time", as_time),
                    .job_time = reader.get("job-time", as_time),
                    .steps = inputs.steps};
  read_latency(reader, scenario);
  for (const GivenSize& size : inputs.sizes) {
    if (size.name.text.empty()) throw must_be(size.name, "some text");
    scenario.sizes.push_back({size.name.text, as_rate(size.capacity), positive_number(size.price)});
  }
  scenario.store = read_store(reader);
  scenario.burst = read_burst(reader, scenario);
  return scenario;
}

}  // namespace weir::plan

#include "server/stats/type_stats.hpp"

#include "server/stats/figures.hpp"
#include "server/stats/unserved_types.hpp"

namespace weir {
namespace {

// Over less, a few jobs would look like a great rate.
constexpr Duration shortest_rate_window = 10s;

json::Writer recent_json(const FleetView& fleet, const std::string& type) {
  TypeActivity sum;
  double ended_per_min = 0;
  for (const StatsSnapshot& snapshot : fleet.snapshots) {
    const auto found = snapshot.activity.by_type.find(type);
    if (found == snapshot.activity.by_type.end()) continue;
    const TypeActivity& own = found->second;
    sum += own;
    const double minutes = to_seconds(std::max(snapshot.activity.window, shortest_rate_window)) / 60;
    ended_per_min += static_cast<double>(own.completed + own.failed + own.canceled) / minutes;
  }
  std::optional<double> failure_rate;
  if (sum.completed + sum.failed > 0)
    failure_rate = static_cast<double>(sum.failed) / static_cast<double>(sum.completed + sum.failed);

  json::Writer out;
  out.add("submitted", sum.submitted).add("completed", sum.completed).add("failed", sum.failed);
  out.add("canceled", sum.canceled).add("retries", sum.retries);
  out.add("ended_per_min", rounded(ended_per_min)).add("failure_rate", failure_rate);
  return out.add("wait_ms", quantiles_ms(sum.wait, metrics::lifetimes))
      .add("run_ms", quantiles_ms(sum.run, metrics::lifetimes));
}

struct Workforce {
  std::int64_t workers = 0, slots = 0;
};

std::map<std::string, Workforce> workforce_by_type(const std::vector<KnownWorker>& workers, Time now) {
  std::map<std::string, Workforce> by_type;
  for (const KnownWorker& worker : workers) {
    if (!worker.is_connected(now)) continue;
    for (const auto& [type, versions] : worker.types) {
      Workforce& workforce = by_type[type];
      ++workforce.workers;
      workforce.slots += worker.slots.value_or(0);
    }
  }
  return by_type;
}

}  // namespace

Task<std::string> type_stats_json(Jobs& jobs, const Monitor& monitor, WorkerRoster& roster) {
  FleetView fleet = monitor.view();
  fleet.job_counts = read_job_counts(co_await jobs.store.totals());
  std::set<std::string> declared;
  for (const TypeRef& type : co_await jobs.types.list()) fleet.job_counts[*declared.insert(type->name).first];
  const std::vector<KnownWorker> workers = co_await roster.list();
  auto workforces = workforce_by_type(workers, fleet.now);

  std::vector<json::Writer> types;
  for (const auto& [type, counts] : fleet.job_counts) {
    const Workforce& workforce = workforces[type];
    const bool paused = (co_await jobs.types.gate(type)).paused;
    json::Writer& out = types.emplace_back();
    out.add("type", type).add("declared", declared.contains(type)).add("paused", paused);
    add_job_counts(out, counts, fleet.oldest_pending(type)).add("undelivered", counts.undelivered);
    out.add("workers", workforce.workers)
        .add("slots", workforce.slots)
        .add("no_worker", lacks_worker(jobs, type, counts, workers));
    out.add("recent", recent_json(fleet, type));
  }
  Duration window{};
  for (const StatsSnapshot& snapshot : fleet.snapshots) window = std::max(window, snapshot.activity.window);
  co_return json::Writer{}.add("window_ms", to_ms(window)).add("types", types).finish();
}

}  // namespace weir

#include "server/stats/unserved_types.hpp"

#include <algorithm>

#include "platform/log/log.hpp"

namespace weir {

bool lacks_worker(const Jobs& jobs, const std::string& type, const TypeCounts& counts,
                  std::span<const KnownWorker> workers) {
  const auto is_served = [&](std::uint32_t version) {
    // A worker whose slots are full asks for nothing, but still announces itself.
    const auto announces_it = [&](const KnownWorker& worker) {
      const auto versions = worker.types.find(type);
      return worker.slots && worker.is_connected(jobs.store.now()) && versions != worker.types.end() &&
             versions->second.contains(version);
    };
    return jobs.workers.asked_for(type, version) || counts.running_of(version) > 0 ||
           std::ranges::any_of(workers, announces_it);
  };
  const bool has_work = counts.of(Status::pending) > counts.held || counts.deferred > 0;
  return has_work && !std::ranges::all_of(counts.pending_versions(), is_served);
}

Task<> UnservedTypes::run(Background& background) {
  while (co_await background.sleep_for(10s)) {
    try {
      std::set<std::string> types = co_await find();
      const std::scoped_lock lock{mutex_};
      types_ = std::move(types);
    } catch (const Problem& problem) {
      log::debug("the workers cannot be listed", json::Writer{}.add("cause", problem.detail));
    }
  }
}

Task<std::set<std::string>> UnservedTypes::find() {
  JobCounts suspects = jobs_.backlog.job_counts();
  std::erase_if(suspects,
                [&](const auto& each) { return !lacks_worker(jobs_, each.first, each.second, {}); });
  std::set<std::string> types;
  if (suspects.empty()) co_return types;
  const std::vector<KnownWorker> workers = co_await roster_.list();
  for (const auto& [type, counts] : suspects) {
    if (lacks_worker(jobs_, type, counts, workers)) types.insert(type);
  }
  co_return types;
}

void UnservedTypes::expose(metrics::Exposition& out) const {
  std::map<std::string_view, int> by_label;
  for (const auto& [label, type] : jobs_.metrics.by_type.all()) by_label[label] = 0;
  const std::scoped_lock lock{mutex_};
  for (const std::string& type : types_) by_label[jobs_.metrics.by_type.label_for(type)] = 1;
  out.gauge(
      "weir_type_lacks_worker",
      "1 while the type has jobs in the queue, and no worker for their version. One replica reports for "
      "the fleet.");
  for (const auto& [label, lacks] : by_label) out.add({{"type", label}}, lacks);
}

}  // namespace weir

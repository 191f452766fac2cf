#pragma once

#include <mutex>

#include "platform/metrics/exposition.hpp"
#include "server/operations/worker_roster.hpp"

namespace weir {

// Whether the type has jobs in the queue, and one of their versions has no worker.
bool lacks_worker(const Jobs& jobs, const std::string& type, const TypeCounts& counts,
                  std::span<const KnownWorker> workers);

// Looks for such types now and then, so that a scrape need not ask the store.
class UnservedTypes {
 public:
  UnservedTypes(Jobs& jobs, WorkerRoster& roster) : jobs_{jobs}, roster_{roster} {}

  Task<> run(Background& background);
  // Any loop may call it.
  void expose(metrics::Exposition& out) const;

 private:
  Task<std::set<std::string>> find();

  Jobs& jobs_;
  WorkerRoster& roster_;
  mutable std::mutex mutex_;
  std::set<std::string> types_;
};

}  // namespace weir

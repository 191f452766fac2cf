#pragma once

#include "platform/base/clock_steps.hpp"
#include "platform/runtime/background.hpp"
#include "server/fleet/store_health.hpp"
#include "server/jobs/jobs.hpp"
#include "server/jobs/webhooks.hpp"

namespace weir {

// Does what time brings due: lost leases, timeouts, retries, deferred jobs, webhooks and retention. Every
// replica runs one, with no leader; where two reach for the same job, one commit fails harmlessly.
class Housekeeper {
 public:
  Housekeeper(Jobs& jobs, const StoreHealth& health, Webhooks& webhooks)
      : jobs_{jobs}, health_{health}, webhooks_{webhooks} {}

  Task<> run(Background& background);

 private:
  Task<bool> tend_due_jobs();
  Task<> tend(IndexEntry mark);
  Task<> remove_stray(IndexEntry mark);
  Task<> end_hopeless_jobs();
  Task<> admit_deferred();
  // Since when the store has worked, and its clock has kept pace with the workers' own.
  Time working_since();
  Task<bool> is_lease_over_early(const Job& job);

  Jobs& jobs_;
  const StoreHealth& health_;
  Webhooks& webhooks_;
  LeapDetector leaps_;
};

}  // namespace weir

#include "model/limits.hpp"

#include "model/violation.hpp"

namespace weir::model {
namespace {

void require_within(const History& history, const Job& job, std::string_view limit,
                    std::optional<std::int64_t> most, const std::function<bool(const Job&)>& counts) {
  if (!most) return;
  std::int64_t count = 0;
  for (const auto& [id, other] : history.jobs) count += other.is_unfinished() && counts(other) ? 1 : 0;
  require(count <= *most, property::limits, "{} makes {} jobs where {} is {}", job.id, count, limit, *most);
}

bool is_running(const Job& job) { return job.status == Job::Status::running; }

}  // namespace

void check_limits_of_submit(const History& history, const Rules& rules, const Job& job) {
  if (!job.parent.empty()) return;
  const auto is_users_own = [&](const Job& other) { return other.user == job.user && other.parent.empty(); };
  if (job.status == Job::Status::pending) {
    require_within(history, job, "pending_jobs_per_user", rules.pending_per_user, [&](const Job& other) {
      return is_users_own(other) && other.status == Job::Status::pending;
    });
  }
  require_within(history, job, "max_active_per_user", rules.types.at(job.type).max_active_per_user,
                 [&](const Job& other) { return is_users_own(other) && other.type == job.type; });
  if (job.unique_key.empty()) return;
  require_within(history, job, "the limit of a unique_key", 1, [&](const Job& other) {
    return other.user == job.user && other.type == job.type && other.unique_key == job.unique_key;
  });
}

void check_limits_of_start(const History& history, const Rules& rules, const Job& job, Duration clock_doubt) {
  const Rules::Type& type = rules.types.at(job.type);
  require_within(history, job, "running_jobs_per_user", rules.running_per_user,
                 [&](const Job& other) { return is_running(other) && other.user == job.user; });
  if (const std::string_view tenant = tenant_of(job.user); !tenant.empty()) {
    require_within(history, job, "running_jobs_per_tenant", rules.running_per_tenant,
                   [&](const Job& other) { return is_running(other) && tenant_of(other.user) == tenant; });
  }
  require_within(history, job, "concurrency", type.concurrency, [&](const Job& other) {
    return is_running(other) && other.type == job.type && !other.outlived_lost_tail;
  });
  if (!job.concurrency_key.empty()) {
    require_within(history, job, "concurrency_per_key", type.concurrency_per_key, [&](const Job& other) {
      return other.has_key && !other.outlived_lost_tail && other.type == job.type &&
             other.concurrency_key == job.concurrency_key;
    });
  }
  if (!type.rate_starts || job.outlived_lost_tail) return;
  const std::vector<Time>& starts = history.starts.at(job.type);
  for (const Time from : starts) {
    std::int64_t count = 0;
    for (const Time each : starts)
      count += each >= from && each + clock_doubt < from + type.rate_period ? 1 : 0;
    require(count <= *type.rate_starts, property::limits, "{} makes {} starts in the {} ms from {}", job.id,
            count, to_ms(type.rate_period), format_time(from));
  }
}

}  // namespace weir::model

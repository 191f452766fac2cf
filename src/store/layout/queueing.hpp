#pragma once

#include <set>

#include "rules/job.hpp"
#include "store/queue.hpp"

// Where a job waits for a worker. There is a lane for each version of a type at each priority, and the groups
// go by the names of the counters of their running jobs.
namespace weir {

// The user's tenant, if there is one, and the user.
std::vector<std::string> queue_groups(const User& user);
// Nothing unless the job can be claimed.
std::optional<QueuePlace> queue_place(const Job& job);

struct RunningLimits {
  std::optional<std::int64_t> per_user, per_tenant;
};

// By type. One that is left out has only version 1.
using Versions = std::map<std::string, std::set<std::uint32_t>>;

struct ReadyQuery {
  std::vector<std::string> types;
  std::size_t limit = 1;
  RunningLimits running;
  std::map<std::string, RunningLimits> running_by_tenant;  // In place of `running`.
  Versions versions;

  [[nodiscard]] const std::set<std::uint32_t>& versions_of(const std::string& type) const {
    static const std::set<std::uint32_t> first{1};
    const auto found = versions.find(type);
    return found == versions.end() ? first : found->second;
  }
};
QueueQuery queue_query(const ReadyQuery& query);

}  // namespace weir

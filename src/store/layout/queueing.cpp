#include "store/layout/queueing.hpp"

#include "store/layout/indexing.hpp"

namespace weir {
namespace {

std::string lane_name(std::string_view type, std::uint32_t version, Priority priority) {
  std::string name = indexes::claimable(type, priority);
  return version == 1 ? name : join_key(name, std::to_string(version));
}

}  // namespace

std::vector<std::string> queue_groups(const User& user) {
  if (user.tenant.empty()) return {counter::running_of_user(user)};
  return {counter::running_of_tenant(user.tenant), counter::running_of_user(user)};
}

std::optional<QueuePlace> queue_place(const Job& job) {
  if (!job.claimable() || job.erasing) return std::nullopt;
  return QueuePlace{
      lane_name(job.type, job.version, job.priority), queue_groups(job.user), {job.status_since, job.id}};
}

QueueQuery queue_query(const ReadyQuery& query) {
  QueueQuery front{.jobs = query.limit};
  for (const std::string& type : std::set(query.types.begin(), query.types.end())) {
    for (const std::uint32_t version : query.versions_of(type)) {
      for (const Priority priority : {Priority::high, Priority::normal, Priority::low})
        front.lanes.push_back({lane_name(type, version, priority), static_cast<int>(priority)});
    }
  }
  front.ceilings.emplace(counter::running_of_users, Ceiling{query.running.per_user});
  front.ceilings.emplace(counter::running_of_tenants, Ceiling{query.running.per_tenant});
  for (const auto& [tenant, limits] : query.running_by_tenant) {
    if (tenant.empty()) continue;
    const std::size_t partition = partition_of({.tenant = tenant});
    const std::string its_users = join_key(counter::running_of_users, tenant);
    front.ceilings.emplace(its_users, Ceiling{limits.per_user, partition});
    front.ceilings.emplace(counter::running_of_tenant(tenant), Ceiling{limits.per_tenant, partition});
  }
  return front;
}

}  // namespace weir

#include "store/postgres/queue_changes.hpp"

#include <algorithm>

#include "rules/rate.hpp"
#include "store/queue.hpp"

namespace weir::postgres {
namespace {

Member member_of(std::size_t partition, const QueuePlace& place) {
  return {queue_list(queue_paths(place).back()), partition, as_number(place.entry.time),
          'j' + place.entry.job};
}

}  // namespace

void QueueChanges::want(const Commit& commit) {
  const auto want_groups = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names) registers_.want(Group::key(commit.partition, name));
  };
  for (const auto* places : {&commit.enqueued, &commit.dequeued}) {
    for (const QueuePlace& place : *places) {
      lists_.want_member(member_of(commit.partition, place));
      want_groups(place.groups);
    }
  }
  want_groups(commit.served_groups);
  want_groups(commit.freed_groups);
}

Group& QueueChanges::group(std::size_t partition, const std::string& name) {
  const auto [found, is_new] = groups_.try_emplace({partition, name});
  if (is_new) found->second = Group::decode(registers_[Group::key(partition, name)].data);
  return found->second;
}

void QueueChanges::count(std::size_t partition, const QueuePlace& place, std::int64_t delta) {
  Member job = member_of(partition, place);
  if (lists_.contains(job) == (delta > 0)) return;
  delta > 0 ? lists_.add(std::move(job)) : lists_.remove(std::move(job));
  const auto paths = queue_paths(place);
  for (std::size_t depth = 0; depth < place.groups.size(); ++depth) {
    Group& holder = group(partition, place.groups[depth]);
    if (holder.jobs.empty()) holder.turn = ++last_turn_;
    holder.jobs[paths[depth]] += delta;
    if (holder.jobs[paths[depth]] == 0) holder.jobs.erase(paths[depth]);
  }
}

bool QueueChanges::apply(const Commit& commit) {
  for (const QueuePlace& place : commit.enqueued) count(commit.partition, place, 1);
  for (const QueuePlace& place : commit.dequeued) count(commit.partition, place, -1);
  for (const std::string& name : commit.served_groups) group(commit.partition, name).turn = ++last_turn_;
  const auto is_queued = [&](const std::string& name) { return !group(commit.partition, name).jobs.empty(); };
  return !commit.enqueued.empty() || std::ranges::any_of(commit.freed_groups, is_queued);
}

void QueueChanges::finish() {
  for (const auto& [id, after] : groups_) {
    const auto& [partition, name] = id;
    std::string& data = registers_[Group::key(partition, name)].data;
    const Group before = Group::decode(data);
    const bool has_moved = before.turn != after.turn;
    for (const auto& [path, jobs] : before.jobs) {
      if (has_moved || !after.jobs.contains(path))
        lists_.remove({queue_list(path), partition, before.turn, 'g' + name});
    }
    for (const auto& [path, jobs] : after.jobs) {
      if (has_moved || !before.jobs.contains(path))
        lists_.add({queue_list(path), partition, after.turn, 'g' + name});
    }
    data = after.encode();
  }
}

}  // namespace weir::postgres

#include "store/postgres/lists.hpp"

#include "rules/rate.hpp"

namespace weir::postgres {

Member Member::of(std::size_t partition, const IndexKey& key) {
  return {index_list(key.index_name), partition, as_number(key.entry.time), key.entry.job};
}

Member Member::of_progress(const User& user, const JobId& job, std::uint64_t cursor) {
  return {progress_list(user), partition_of(user), static_cast<std::int64_t>(cursor), job};
}

void Lists::expect_removal(std::size_t partition, const std::string& list) {
  if (const auto sample = samples_.find({list, partition}); sample != samples_.end()) ++sample->second;
}

void Lists::look_up(Pipeline& pipeline) {
  MemberColumns members;
  std::vector<Presence*> wanted;
  for (auto& [member, presence] : known_) {
    add_member(members, member);
    wanted.push_back(&(presence = {.stored = false}));
  }
  if (!members.empty()) {
    pipeline.add(Statement::call("find_members", members), [wanted = std::move(wanted)](const Rows& rows) {
      for (const Row row : rows.all()) *wanted.at(row.ordinal()) = {true, true};
    });
  }

  Columns<Bytes, Int, Int> samples;
  std::vector<Member> sampled;
  for (const auto& [list, size] : samples_) {
    samples.add(list.first, list.second, size);
    sampled.push_back({list.first, list.second});
  }
  if (samples.empty()) return;
  pipeline.add(Statement::call("sample_lists", samples),
               [this, sampled = std::move(sampled)](const Rows& rows) {
                 for (const Row row : rows.all()) {
                   const Member& of = sampled.at(row.ordinal());
                   known_[{of.list, of.partition, row.number(1), row.text(2)}] = {true, true};
                 }
               });
}

bool Lists::is_empty(std::size_t partition, const std::string& list) const {
  for (auto each = known_.lower_bound({list, partition, std::numeric_limits<std::int64_t>::min()});
       each != known_.end() && each->first.list == list && each->first.partition == partition; ++each) {
    if (each->second.now) return false;
  }
  return true;
}

void Lists::store(Pipeline& pipeline) const {
  MemberColumns added, removed;
  for (const auto& [member, presence] : known_) {
    if (presence.stored != presence.now) add_member(presence.now ? added : removed, member);
  }
  pipeline.call_with("remove_members", removed);
  pipeline.call_with("add_members", added);
}

void Lists::each_removed(const std::function<void(const Member&)>& visit) const {
  for (const auto& [member, presence] : known_) {
    if (!presence.now && presence.stored != false) visit(member);
  }
}

}  // namespace weir::postgres

#include "store/layout/permit_pool.hpp"

#include <algorithm>

#include "platform/runtime/concurrency.hpp"

namespace weir {
namespace {

constexpr const char* pools_index = "pools";
constexpr std::int64_t advanced_at_once = 64;

}  // namespace

PermitPool::PermitPool(Store& store, std::string name)
    : store_{store}, name_{std::move(name)}, partition_{partition_of({.tenant = name_})} {}

Task<std::vector<std::string>> PermitPool::list(Store& store, std::string after, std::size_t limit) {
  std::vector<std::string> names;
  const Scan scan{.index_name = pools_index, .after = IndexEntry{{}, std::move(after)}, .limit = limit};
  for (IndexEntry& entry : co_await store.scan(scan)) names.push_back(std::move(entry.job));
  co_return names;
}

Task<std::int64_t> PermitPool::taken() const { return store_.counter(partition_, index_of(Role::holds)); }

Task<std::vector<IndexEntry>> PermitPool::holders(Scan scan) const {
  scan.index_name = index_of(Role::holds);
  scan.partition = partition_;
  return store_.scan(std::move(scan));
}

Task<bool> PermitPool::acquire(IndexEntry holder, std::int64_t limit) const {
  Commit commit = blank();
  enter(commit, Role::holds, holder);
  commit.counters.front().ceiling = limit;
  return stores(std::move(commit));
}

Task<> PermitPool::release(IndexEntry holder) const {
  Commit commit = blank();
  leave(commit, Role::holds, holder);
  co_await stores(std::move(commit));
}

Task<> PermitPool::join_line(IndexEntry holder) const {
  Commit commit = blank();
  commit.index_conditions.push_back({marker_of(Role::holds, holder)});
  enter(commit, Role::waits, holder);
  co_await stores(std::move(commit));
}

Task<> PermitPool::leave_line(IndexEntry holder) const {
  Commit commit = blank();
  leave(commit, Role::waits, holder);
  co_await stores(std::move(commit));
}

Task<std::vector<IndexEntry>> PermitPool::advance_line(std::int64_t limit) const {
  const std::int64_t room = std::min(limit - co_await taken(), advanced_at_once);
  if (room <= 0) co_return std::vector<IndexEntry>{};
  const auto first = co_await store_.scan({.index_name = index_of(Role::waits),
                                           .partition = partition_,
                                           .limit = static_cast<std::size_t>(room)});
  std::vector<Task<bool>> moves;
  for (const IndexEntry& holder : first) {
    Commit commit = blank();
    leave(commit, Role::waits, holder);
    enter(commit, Role::holds, holder);
    commit.counters.front().ceiling = limit;
    moves.push_back(stores(std::move(commit)));
  }
  const std::vector<bool> moved = co_await all(std::move(moves));
  std::vector<IndexEntry> holders;
  for (std::size_t index = 0; index < first.size(); ++index) {
    if (moved[index]) holders.push_back(first[index]);
  }
  co_return holders;
}

Task<> PermitPool::unlist_if_idle() const {
  Commit commit = blank();
  commit.index_conditions = {{index_of(Role::holds)}, {index_of(Role::waits)}};
  commit.unindexed.push_back({pools_index, {{}, name_}});
  co_await stores(std::move(commit));
}

// They are small, and a full store must still end its jobs and start the next.
Commit PermitPool::blank() const { return {.partition = partition_, .essential = true, .now = store_.now()}; }

Task<bool> PermitPool::stores(Commit commit) const {
  co_return (co_await store_.commit(std::move(commit))).result == Committed::Result::stored;
}

std::string PermitPool::index_of(Role role) const {
  return join_key(std::string{'p', static_cast<char>(role)}, name_);
}

// An index of one entry, since a commit's conditions are about whole indexes.
std::string PermitPool::marker_of(Role role, const IndexEntry& holder) const {
  return join_key('m' + index_of(role), holder.job);
}

void PermitPool::enter(Commit& commit, Role role, const IndexEntry& holder) const {
  commit.index_conditions.push_back({marker_of(role, holder)});
  commit.indexed = {{marker_of(role, holder), {}}, {index_of(role), holder}, {pools_index, {{}, name_}}};
  if (role == Role::holds) commit.counters.push_back({index_of(role), 1});
}

void PermitPool::leave(Commit& commit, Role role, const IndexEntry& holder) const {
  commit.index_conditions.push_back({marker_of(role, holder), false});
  commit.unindexed = {{marker_of(role, holder), {}}, {index_of(role), holder}};
  if (role == Role::holds) commit.counters.push_back({index_of(role), -1});
}

}  // namespace weir

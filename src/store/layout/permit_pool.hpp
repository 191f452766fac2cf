#pragma once

#include "store/store.hpp"

namespace weir {

// A semaphore in the store, with a line of those who wait for it. It lies in a partition of its own, so it
// can limit jobs of any users. A holder is a time, which orders the line, and a name. Every operation may be
// repeated, and run by several replicas at once. So a name must not take a permit twice, or a late release of
// the first would free the second.
class PermitPool {
 public:
  PermitPool(Store& store, std::string name);

  // Up to `limit` of the pools that have been used since they were last found idle, in order.
  static Task<std::vector<std::string>> list(Store& store, std::string after, std::size_t limit);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Task<std::int64_t> taken() const;
  [[nodiscard]] Task<std::vector<IndexEntry>> holders(Scan scan) const;

  // It pays no heed to the line. False if `limit` are taken.
  [[nodiscard]] Task<bool> acquire(IndexEntry holder, std::int64_t limit) const;
  [[nodiscard]] Task<> release(IndexEntry holder) const;

  // Unless it waits or holds already.
  [[nodiscard]] Task<> join_line(IndexEntry holder) const;
  [[nodiscard]] Task<> leave_line(IndexEntry holder) const;
  // Gives permits to some of the first in line, as far as the limit allows, and says to whom.
  [[nodiscard]] Task<std::vector<IndexEntry>> advance_line(std::int64_t limit) const;

  [[nodiscard]] Task<> unlist_if_idle() const;

 private:
  enum class Role : char { holds = 'h', waits = 'w' };

  [[nodiscard]] Commit blank() const;
  [[nodiscard]] Task<bool> stores(Commit commit) const;
  [[nodiscard]] std::string index_of(Role role) const;
  [[nodiscard]] std::string marker_of(Role role, const IndexEntry& holder) const;
  void enter(Commit& commit, Role role, const IndexEntry& holder) const;
  void leave(Commit& commit, Role role, const IndexEntry& holder) const;

  Store& store_;
  std::string name_;
  std::size_t partition_;
};

}  // namespace weir

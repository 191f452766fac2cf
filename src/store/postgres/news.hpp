#pragma once

#include "store/hints.hpp"
#include "store/postgres/statement.hpp"

namespace weir::postgres {

// Users fall into buckets, so that a replica can say in a few kilobytes whose changes it wants. All replicas
// want the first.
inline constexpr std::size_t bucket_count = 1 << 15;
std::size_t bucket_of(const User& user);

// What one batch has to tell the listeners.
struct News {
  std::vector<std::shared_ptr<const Change>> changes;
  std::vector<std::string> broadcasts;
  bool work_ready = false;

  // Unless it has nothing to tell.
  void add(Change change);
  [[nodiscard]] bool empty() const { return changes.empty() && broadcasts.empty() && !work_ready; }

  // Hints and their buckets. Any of them, joined in order, can be decoded.
  [[nodiscard]] Columns<Int, Bytes> encode() const;
  static News decode(std::string_view hints);
};

}  // namespace weir::postgres

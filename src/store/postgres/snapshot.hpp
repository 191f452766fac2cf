#pragma once

#include <set>

#include "store/postgres/statement.hpp"

namespace weir::postgres {

// Which transactions had ended when a statement began. Transactions do not end in the order of their ids, so
// a reader that remembered only the highest id would skip some. One that remembers this skips none.
struct Snapshot {
  std::int64_t first_unseen = 0;
  std::set<std::int64_t> also_unseen;

  // As pg_current_snapshot() gives it: `xmin:xmax:xip,xip`.
  static Snapshot parse(std::string_view text);

  [[nodiscard]] bool has_seen(std::int64_t xid) const {
    return xid < first_unseen && !also_unseen.contains(xid);
  }
  // From now on it has seen what either had.
  void merge(const Snapshot& other);
  [[nodiscard]] Columns<Int> also_unseen_column() const;
  bool operator==(const Snapshot&) const = default;
};

}  // namespace weir::postgres

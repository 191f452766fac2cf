#include "store/postgres/snapshot.hpp"

#include "platform/base/text.hpp"

namespace weir::postgres {

Snapshot Snapshot::parse(std::string_view text) {
  take_until(text, ':');
  Snapshot snapshot{parse_number<std::int64_t>(take_until(text, ':')).value()};
  while (!text.empty())
    snapshot.also_unseen.insert(parse_number<std::int64_t>(take_until(text, ',')).value());
  return snapshot;
}

void Snapshot::merge(const Snapshot& other) {
  std::erase_if(also_unseen, [&](std::int64_t xid) { return other.has_seen(xid); });
  for (const std::int64_t xid : other.also_unseen) {
    if (xid >= first_unseen) also_unseen.insert(xid);
  }
  first_unseen = std::max(first_unseen, other.first_unseen);
}

Columns<Int> Snapshot::also_unseen_column() const {
  Columns<Int> column;
  for (const std::int64_t xid : also_unseen) column.add(xid);
  return column;
}

}  // namespace weir::postgres

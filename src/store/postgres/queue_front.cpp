#include "store/postgres/queue_front.hpp"

#include <algorithm>

#include "store/postgres/lists.hpp"

namespace weir::postgres {

QueueFront::QueueFront(const QueueQuery& query) : query_{query} {
  for (const Lane& lane : query.lanes) {
    if (query.jobs > 0) lacking_[queue_list(lane.name)] = query.jobs;
  }
}

std::optional<Statement> QueueFront::next_fetch() const {
  if (lacking_.empty()) return std::nullopt;
  Columns<Bytes, Int> lists;
  for (const auto& [name, count] : lacking_) lists.add(name, count);
  return Statement::call("list_queue", lists);
}

void QueueFront::take(const Rows& rows) {
  std::map<std::string, Fetched> fresh;
  for (const auto& [name, count] : std::exchange(lacking_, {})) fresh[name].asked = count;
  for (const Row row : rows.all()) {
    const std::string name = row.text(0);
    const std::string_view member = row.view(2);
    const QueueMember& added = fresh[name].members.emplace_back(
        QueueMember{row.number(1), std::string{member.substr(1)}, member.starts_with('j'), row.number(3)});
    if (added.is_job) continue;
    std::size_t& asked = fresh[queue_path(name, added.name)].asked;
    asked = std::max<std::size_t>(asked, row.count(4));
  }
  // A list comes twice if it was asked for together with one that holds it.
  const auto order = [](const QueueMember& member) { return std::tie(member.position, member.name); };
  for (auto& [name, list] : fresh) {
    std::ranges::sort(list.members, {}, order);
    list.members.erase(std::ranges::unique(list.members, {}, order).begin(), list.members.end());
    if (list.asked > fetched_[name].asked) fetched_[name] = std::move(list);
  }
  lines = walk_front(query_, std::bind_front(&QueueFront::list, this));
}

std::vector<QueueMember> QueueFront::list(const std::string& path, const QueueMember* after,
                                          std::size_t count) {
  const std::string name = queue_list(path);
  const auto& [members, asked] = fetched_[name];
  const auto order = [](const QueueMember& member) { return std::tie(member.position, member.name); };
  const auto first =
      after == nullptr ? members.begin() : std::ranges::upper_bound(members, order(*after), {}, order);
  const auto known = static_cast<std::size_t>(members.end() - first);
  // Asking for four times as many keeps the fetches few when many groups have no room.
  if (known < count && members.size() >= asked)
    lacking_[name] =
        std::max({lacking_[name], members.size() - known + count, after == nullptr ? 0 : 4 * asked});
  return {first, first + static_cast<std::ptrdiff_t>(std::min(known, count))};
}

}  // namespace weir::postgres

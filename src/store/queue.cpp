#include "store/queue.hpp"

#include <algorithm>

#include "rules/rate.hpp"

namespace weir {
namespace {

constexpr std::size_t least_further_page = 32;

class FrontWalk {
 public:
  using Lines = std::vector<QueueLine>;

  FrontWalk(const QueueQuery& query, const QueueLister& list) : query_{query}, list_{list} {}

  // All from which `wanted` jobs could be taken.
  [[nodiscard]] Lines under(const std::string& path, std::size_t wanted) const {
    std::vector<QueueMember> page = list_(path, nullptr, wanted);
    if (!page.empty() && page.front().is_job) return {line_of(page)};

    Lines lines;
    std::vector<OpenGroup> open = open_groups(path, wanted, std::move(page));
    for (auto& [group, its_lines] : open) {
      // No group gets a second job before each of the others has had one.
      const auto most = static_cast<std::int64_t>(wanted - open.size() + 1);
      const auto share = static_cast<std::size_t>(std::min(most, group.room.value_or(most)));
      if (share > 1) its_lines = under(queue_path(path, group.name), share);
      for (QueueLine& line : its_lines) {
        line.groups.insert(line.groups.begin(), group);
        lines.push_back(std::move(line));
      }
    }
    return lines;
  }

 private:
  struct OpenGroup {
    QueueGroup group;
    Lines first_job;
  };

  static QueueLine line_of(std::vector<QueueMember>& jobs) {
    QueueLine line;
    for (QueueMember& job : jobs) line.jobs.push_back({as_time(job.position), std::move(job.name)});
    return line;
  }

  // The first that could start a job.
  [[nodiscard]] std::vector<OpenGroup> open_groups(const std::string& path, std::size_t wanted,
                                                   std::vector<QueueMember> page) const {
    std::vector<OpenGroup> open;
    for (std::size_t asked = wanted;; page = list_(path, &page.back(), asked)) {
      for (const QueueMember& member : page) {
        QueueGroup group{member.name, static_cast<std::uint64_t>(member.position)};
        if (const auto ceiling = query_.ceiling_of(member.name)) group.room = *ceiling - member.count;
        if (group.room.value_or(1) <= 0) continue;
        Lines first_job = under(queue_path(path, member.name), 1);
        if (!first_job.empty()) open.push_back({std::move(group), std::move(first_job)});
        if (open.size() == wanted) return open;
      }
      if (page.size() < asked) return open;
      asked = std::max(wanted, least_further_page);
    }
  }

  const QueueQuery& query_;
  const QueueLister& list_;
};

}  // namespace

std::optional<std::int64_t> QueueQuery::ceiling_of(std::string_view group) const {
  for (std::size_t end = group.size(); end != std::string_view::npos; end = group.rfind(key_separator)) {
    group = group.substr(0, end);
    if (const auto found = ceilings.find(group); found != ceilings.end()) return found->second.most;
  }
  return std::nullopt;
}

std::vector<QueueLine> walk_front(const QueueQuery& query, const QueueLister& list) {
  std::vector<QueueLine> lines;
  if (query.jobs == 0) return lines;
  for (const Lane& lane : query.lanes) {
    for (QueueLine& line : FrontWalk{query, list}.under(lane.name, query.jobs)) {
      line.urgency = lane.urgency;
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

std::vector<std::string> queue_paths(const QueuePlace& place) {
  std::vector<std::string> paths;
  paths.reserve(1 + place.groups.size());
  paths.push_back(place.lane);
  for (const std::string& group : place.groups) paths.push_back(queue_path(paths.back(), group));
  return paths;
}

}  // namespace weir

#include "rules/claim_order.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

namespace weir {
namespace {

// Plays through the claims of one look at the queue.
class ClaimOrder {
 public:
  explicit ClaimOrder(std::span<const QueueLine> lines) : lines_{lines} {
    for (const QueueLine& line : lines) {
      urgencies_.insert(line.urgency);
      for (const QueueGroup& group : line.groups) {
        standings_.try_emplace(group.name, group.turn, group.room.value_or(INT64_MAX));
        last_turn_ = std::max(last_turn_, group.turn);
      }
    }
  }

  std::vector<const IndexEntry*> first(std::size_t limit) {
    std::vector<const IndexEntry*> chosen;
    for (const int urgency : urgencies_) {
      Node root = merge_lanes(urgency);
      line_up(root);
      while (chosen.size() < limit) {
        const IndexEntry* next = take(root);
        if (next == nullptr) break;
        chosen.push_back(next);
      }
    }
    return chosen;
  }

 private:
  struct Standing {
    Standing(std::uint64_t turn, std::int64_t room) : turn{turn}, room{room} {}
    std::uint64_t turn;
    std::int64_t room;
  };
  struct Node {
    Standing* standing = nullptr;
    std::map<std::string_view, Node> groups;
    std::deque<Node*> in_turn;
    std::vector<const IndexEntry*> jobs;  // The oldest last, once lined up.
  };

  Node merge_lanes(int urgency) {
    Node root;
    for (const QueueLine& line : lines_) {
      if (line.urgency != urgency) continue;
      Node* node = &root;
      for (const QueueGroup& group : line.groups) {
        node = &node->groups[group.name];
        node->standing = &standings_.at(group.name);
      }
      for (const IndexEntry& job : line.jobs) node->jobs.push_back(&job);
    }
    return root;
  }

  static void line_up(Node& node) {
    std::ranges::sort(node.jobs, [](const IndexEntry* a, const IndexEntry* b) { return *b < *a; });
    for (auto& [name, group] : node.groups) line_up(*node.in_turn.emplace_back(&group));
    std::ranges::sort(node.in_turn, {}, [](const Node* group) { return group->standing->turn; });
  }

  const IndexEntry* take(Node& node) {
    if (!node.jobs.empty()) {
      const IndexEntry* oldest = node.jobs.back();
      node.jobs.pop_back();
      return oldest;
    }
    while (!node.in_turn.empty()) {
      Node* group = node.in_turn.front();
      node.in_turn.pop_front();
      const IndexEntry* job = group->standing->room > 0 ? take(*group) : nullptr;
      if (job == nullptr) continue;
      *group->standing = {++last_turn_, group->standing->room - 1};
      node.in_turn.push_back(group);
      return job;
    }
    return nullptr;
  }

  std::span<const QueueLine> lines_;
  std::set<int, std::greater<>> urgencies_;
  std::map<std::string_view, Standing> standings_;
  std::uint64_t last_turn_ = 0;
};

}  // namespace

std::vector<JobId> order_of_claiming(std::span<const QueueLine> lines, std::size_t limit) {
  std::vector<JobId> jobs;
  for (const IndexEntry* entry : ClaimOrder{lines}.first(limit)) jobs.push_back(entry->job);
  return jobs;
}

std::size_t keep_first_claims(std::vector<QueueLine>& lines, std::size_t limit) {
  const auto first = ClaimOrder{lines}.first(limit);
  const std::set<const IndexEntry*> chosen{first.begin(), first.end()};
  // What is chosen of a line is its beginning.
  for (QueueLine& line : lines)
    line.jobs.erase(
        std::ranges::find_if(line.jobs, [&](const IndexEntry& job) { return !chosen.contains(&job); }),
        line.jobs.end());
  return first.size();
}

}  // namespace weir

#include "store/redis/queue_codec.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rules/rate.hpp"
#include "store/redis/codec.hpp"

namespace weir::redis {
namespace {

constexpr std::size_t turn_digits = 16;
constexpr std::string_view before_job{"\0j", 2}, before_group{"\0g", 2};

std::string job_member(std::string_view path, const IndexEntry& job) {
  return concat(path, before_job, encode_mark(job));
}

void add_lines(std::vector<QueueLine>& lines, const Lane& lane, const Reply& listed) {
  std::vector<QueueGroup> groups;
  bool starts_line = true;
  for (std::size_t at = 0; at < listed.items.size(); ++at) {
    auto [path, member] = decode_queue_member(listed[at].text);
    if (member.is_job) {
      if (starts_line) lines.push_back({lane.urgency, groups});
      lines.back().jobs.push_back({as_time(member.position), std::move(member.name)});
    } else {
      const Reply& room = listed[++at];
      groups.resize(std::ranges::count(path, queue_path_separator));
      groups.push_back({std::move(member.name), static_cast<std::uint64_t>(member.position),
                        room.is_nil() ? std::nullopt : std::optional{room.number()}});
    }
    starts_line = !member.is_job;
  }
}

}  // namespace

std::string encode_turn(std::int64_t turn) { return fmt::format("{:0{}}", turn, turn_digits); }

std::string encode_queue_member(const PlacedMember& placed) {
  const auto& [path, member] = placed;
  return member.is_job ? job_member(path, {as_time(member.position), member.name})
                       : concat(path, before_group, encode_turn(member.position), member.name);
}

PlacedMember decode_queue_member(std::string_view text) {
  std::string path{take_until(text, '\0')};
  const std::string_view rest = text.substr(1);
  if (!text.starts_with('j')) {
    const auto turn = parse_number<std::int64_t>(rest.substr(0, turn_digits)).value();
    return {std::move(path), {turn, std::string{rest.substr(turn_digits)}}};
  }
  IndexEntry entry = decode_mark(rest);
  return {std::move(path), {as_number(entry.time), std::move(entry.job), true}};
}

void add_queue_place(Command& command, const QueuePlace& place) {
  const std::vector<std::string> paths = queue_paths(place);
  command.add(job_member(paths.back(), place.entry), place.groups.size(), paths.back());
  for (std::size_t depth = place.groups.size(); depth-- > 0;) command.add(place.groups[depth], paths[depth]);
}

ScriptCall front_call(const Keys& keys, const QueueQuery& query, std::size_t jobs) {
  Command lanes, ceilings;
  for (const Lane& lane : query.lanes) lanes.add(lane.name);
  for (const auto& [name, ceiling] : query.ceilings) {
    if (ceiling.partition.value_or(keys.partition()) == keys.partition()) ceilings.add(name, ceiling.most);
  }
  ScriptCall call{.keys = Command{keys.queue(), keys.counters()}};
  call.arguments.add(jobs).add_list(lanes).add_list(ceilings);
  return call;
}

std::vector<QueueLine> decode_front(const QueueQuery& query, const Reply& reply) {
  std::vector<QueueLine> lines;
  for (std::size_t lane = 0; lane < query.lanes.size(); ++lane)
    add_lines(lines, query.lanes[lane], reply[lane]);
  return lines;
}

}  // namespace weir::redis

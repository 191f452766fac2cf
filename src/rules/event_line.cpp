#include "rules/event_line.hpp"

#include <algorithm>

#include <fmt/compile.h>

#include "platform/base/json.hpp"

namespace weir {
namespace {

std::vector<Entry> pack_events(const JobId& job, auto events) {
  constexpr std::size_t max_head_bytes = 48;
  std::vector<Entry> entries;
  std::size_t bytes_left = 0;
  for (const auto& event : events) bytes_left += max_head_bytes + event.data.size();
  std::array<char, max_head_bytes> fields{};
  std::string_view written;
  const EventHead* last = nullptr;
  for (const auto& [head, data] : events) {
    if (entries.empty() || entries.back().lines.size() + max_head_bytes + data.size() > max_entry_bytes) {
      entries.push_back({.job = job});
      entries.back().lines.reserve(std::min(bytes_left, max_entry_bytes));
    }
    bytes_left -= max_head_bytes + data.size();
    Entry& entry = entries.back();
    if (last == nullptr || *last != head) {
      written = {fields.data(),
                 fmt::format_to(fields.data(), FMT_COMPILE("{}{} {} {} {} "), kind_of(head.type).code,
                                head.hidden ? "!" : "", head.attempt, head.time.time_since_epoch().count(),
                                head.level ? log_levels[*head.level] : "")};
    }
    last = &head;
    entry.lines.append(written).append(data) += '\n';
    entry.final = kind_of(head.type).final;
    ++entry.count;
  }
  return entries;
}

EventHead take_head(std::string_view& line) {
  const std::string_view mark = take_until(line, ' ');
  const auto* kind = std::ranges::find(event_kinds, mark.at(0), &EventKind::code);
  return {
      .type = static_cast<EventType>(kind - event_kinds.begin()),
      .attempt = parse_number<std::uint32_t>(take_until(line, ' ')).value(),
      .time = Time{Duration{parse_number<std::int64_t>(take_until(line, ' ')).value()}},
      .level = log_levels.find(take_until(line, ' ')),
      .hidden = mark.ends_with('!'),
  };
}

}  // namespace

std::vector<Entry> pack(const JobId& job, std::span<const NewEvent> events) {
  return pack_events(job, events);
}

std::vector<Entry> pack(const JobId& job, std::span<const EventLine> events) {
  return pack_events(job, events);
}

EventLine EventLineReader::take() {
  const std::string_view line = take_until(rest_, '\n');
  if (head_text_.empty() || !line.starts_with(head_text_)) {
    std::string_view data = line;
    head_ = take_head(data);
    head_text_ = line.substr(0, line.size() - data.size());
  }
  return {head_, line.substr(head_text_.size())};
}

std::optional<std::string> with_checkpoint_id(const EventLine& event, Cursor id) {
  if (event.head.type != EventType::retrying) return std::nullopt;
  const std::string_view stored = json::member_at(event.data, {"keep_through"});
  const auto distance = parse_number<std::uint64_t>(stored);
  if (!distance) return std::nullopt;
  return std::string{event.data}.replace(static_cast<std::size_t>(stored.data() - event.data.data()),
                                         stored.size(),
                                         json::quote(Cursor{id.epoch, id.seq - *distance}.text()));
}

}  // namespace weir

#include "tools/migrate/tally.hpp"

#include <fmt/format.h>

namespace weir::migrate {
namespace {

using namespace transfer;

constexpr std::array<std::string_view, std::variant_size_v<Row>> kind_names{
    "logs",      "jobs",    "events",   "attachments", "large payloads",
    "documents", "indexes", "counters", "the queue"};

// Of one row. It guards against accidents, and is compared only within one process.
class Checksum {
 public:
  std::uint64_t value = 0;
  std::size_t bytes = 0;

  // Each binding names every field, so a new field does not build until it is checked too.
  void operator()(const LogRow& row) {
    const auto& [user, bounds] = row;
    const auto& [head, floor, epochs] = bounds;
    add(user, head, floor);
    for (const auto& [id, start] : epochs) add(id, start);
  }
  void operator()(const JobRow& row) {
    const auto& [user, id, stage, lease, record] = row;
    const auto& [description, state, numbers, progress, version, cursor, head, bookmark] = record;
    add(user, id, static_cast<int>(stage), lease, description, state, progress, version, cursor, head,
        bookmark);
    for (const std::int64_t number : numbers) add(number);
  }
  void operator()(const EntryRow& row) {
    const auto& [user, entry] = row;
    const auto& [job, count, lines, final, first, progress] = entry;
    add(user, job, count, lines, final, first);
    if (progress) add(progress->job, progress->version, progress->encoded);
  }
  void operator()(const AttachmentRow& row) {
    const auto& [job, name, text] = row;
    add(job, name, text);
  }
  void operator()(const ChunkRow& row) {
    const auto& [job, blob, index, chunk] = row;
    add(job, blob, index, chunk);
  }
  void operator()(const DocumentRow& row) {
    const auto& [key, text, expires] = row.document;
    add(row.collection, key, text, expires.value_or(Time::max()));
  }
  void operator()(const IndexRow& row) {
    const auto& [name, entry] = row.key;
    add(row.partition, name, entry.time, entry.job);
  }
  void operator()(const CounterRow& row) {
    const auto& [partition, name, count, in_totals] = row;
    add(partition, name, count, in_totals);
  }
  void operator()(const QueueRow& row) {
    const auto& [partition, path, position, name, is_job] = row;
    add(partition, path, is_job ? position : 0, name, is_job);
  }

 private:
  void add(const auto&... fields) { (mix(fields), ...); }

  void mix(std::integral auto number) {
    // Rows' checksums are summed, so each bit of a field must reach all of theirs.
    value += static_cast<std::uint64_t>(number) + 1;
    for (int round = 0; round < 3; ++round) value = (value ^ (value >> 31)) * 0x9e3779b97f4a7c15;
    bytes += sizeof number;
  }
  void mix(const std::string& text) {
    mix(std::hash<std::string>{}(text));
    bytes += text.size();
  }
  void mix(Time time) { mix(time.time_since_epoch().count()); }
  void mix(const User& user) { add(user.tenant, user.name); }
  void mix(Cursor cursor) { add(cursor.epoch, cursor.seq); }
};

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

void Tally::add(const Row& row) {
  Checksum checksum;
  std::visit(checksum, row);
  Kind& kind = kinds_.at(row.index());
  ++kind.rows;
  kind.checksum += checksum.value;
  if (const auto* entry = std::get_if<EntryRow>(&row)) events_ += entry->entry.count;
  if (const auto* group = std::get_if<QueueRow>(&row); group != nullptr && !group->is_job) {
    first_turn_ = std::min(first_turn_.value_or(group->position), group->position);
    groups_ += checksum.value;
    groups_by_turn_ += checksum.value * static_cast<std::uint64_t>(group->position);
  }
}

std::uint64_t Tally::checksum_of_turns() const {
  return groups_by_turn_ - groups_ * static_cast<std::uint64_t>(first_turn());
}

std::size_t size_of(const Row& row) {
  Checksum checksum;
  std::visit(checksum, row);
  return checksum.bytes;
}

std::uint64_t Tally::rows() const {
  std::uint64_t rows = 0;
  for (const Kind& kind : kinds_) rows += kind.rows;
  return rows;
}

std::string Tally::summary() const {
  const auto rows_like = [this](const Row& row) { return kinds_.at(row.index()).rows; };
  return fmt::format("{}, {} and {}", count_of(rows_like(JobRow{}), "job"), count_of(events_, "event"),
                     count_of(rows_like(DocumentRow{}), "document"));
}

std::string Tally::differences(const Tally& other) const {
  std::string names;
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    if (kinds_[kind] != other.kinds_[kind]) names.append(names.empty() ? "" : ", ").append(kind_names[kind]);
  }
  if (names.empty() && checksum_of_turns() != other.checksum_of_turns()) return "the order of the queue";
  return names;
}

}  // namespace weir::migrate

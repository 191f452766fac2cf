#include "store/sqlite/journal_record.hpp"

#include <fmt/compile.h>

namespace weir::sqlite {

void write_record(std::string& row, const JobRow& job, const Append& append, bool stored) {
  static const Append heartbeat;
  static const Entry none;
  const Append& kept = stored ? append : heartbeat;
  const Entry& entry = kept.entries.empty() ? none : kept.entries.front();
  std::array<char, 9 * 21 + 1> numbers;
  char* end = fmt::format_to(numbers.data(), FMT_COMPILE(" {} {} {} {} {} {} {} {} {}\n"), job.revision,
                             job.activity.reports - 1, append.now.time_since_epoch().count(),
                             kept.batch.value_or(0), kept.charge.cost.count(), kept.bytes, entry.count,
                             kept.progress.size(), entry.lines.size());
  row.append(job.id).append(numbers.data(), end).append(kept.progress).append(entry.lines);
}

JournalRecord take_record(std::string_view& row) {
  std::string_view fields = take_until(row, '\n');
  const auto number = [&] { return parse_number<std::uint64_t>(take_until(fields, ' ')).value(); };
  const auto span = [&] { return Duration{parse_number<std::int64_t>(take_until(fields, ' ')).value()}; };
  const auto text = [&] {
    std::string taken{row.substr(0, number())};
    row.remove_prefix(taken.size());
    return taken;
  };

  JournalRecord record;
  Append& append = record.append;
  append.job = take_until(fields, ' ');
  record.revision = number();
  record.reports = number();
  append.now = Time{span()};
  if (const std::uint64_t batch = number(); batch > 0) append.batch = batch;
  append.charge = {.cost = span(), .burst = Duration::max() / 2};
  append.bytes = number();
  const auto count = static_cast<std::uint32_t>(number());
  append.progress = text();
  if (count > 0) append.entries.push_back({.count = count, .lines = text()});
  return record;
}

}  // namespace weir::sqlite

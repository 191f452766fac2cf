#include "store/sqlite/journal_record.hpp"

#include <fmt/compile.h>

#include "platform/base/text.hpp"

namespace weir::sqlite {

RecordBasis RecordBasis::of(const JobRow& job, Cursor head) {
  std::uint64_t sum = 0;
  for (const std::int64_t number : job.record.numbers) sum += static_cast<std::uint64_t>(number);
  return {job.writes, head, static_cast<std::int64_t>(sum)};
}

void write_record(std::string& row, const RecordBasis& basis, const JobRow& job, const Numbers& before,
                  const Commit& commit) {
  static const Entry no_entry;
  static const CounterChange no_counter;
  const JobWrite& write = commit.jobs.front();
  const Entry& entry = write.entries.empty() ? no_entry : write.entries.front();
  const CounterChange& counter = commit.counters.empty() ? no_counter : commit.counters.front();
  const std::string_view progress = write.progress ? *write.progress : std::string_view{};
  std::array<char, (9 + Numbers{}.size()) * 21 + 1> header;
  char* end = fmt::format_to(header.data(), FMT_COMPILE(" {} {} {} {} {} {} {} {} {}"), basis.writes,
                             basis.head.epoch, basis.head.seq, basis.sum, entry.count, counter.delta,
                             counter.name.size(), progress.size(), entry.lines.size());
  for (std::size_t number = 0; number < before.size(); ++number)
    end = fmt::format_to(end, FMT_COMPILE(" {}"), job.record.numbers[number] - before[number]);
  *end++ = '\n';
  row.append(job.id).append(header.data(), end);
  row.append(counter.name).append(progress).append(entry.lines);
}

JournalRecord take_record(std::string_view& row) {
  std::string_view header = take_until(row, '\n');
  const auto number = [&] { return parse_number<std::int64_t>(take_until(header, ' ')).value(); };
  const auto text = [&](std::int64_t size) {
    std::string taken{row.substr(0, static_cast<std::size_t>(size))};
    row.remove_prefix(taken.size());
    return taken;
  };

  JournalRecord record;
  JobWrite& write = record.commit.jobs.emplace_back();
  write.id = take_until(header, ' ');
  const auto natural = [&] { return static_cast<std::uint64_t>(number()); };
  record.basis = {natural(), {natural(), natural()}, number()};
  const auto count = static_cast<std::uint32_t>(number());
  const std::int64_t delta = number();
  if (std::string name = text(number()); delta != 0)
    record.commit.counters.push_back({std::move(name), delta});
  if (std::string progress = text(number()); !progress.empty()) write.progress = std::move(progress);
  if (std::string lines = text(number()); count > 0)
    write.entries.push_back({.count = count, .lines = std::move(lines)});
  while (!header.empty()) write.numbers.push_back({.number = write.numbers.size(), .added = number()});
  return record;
}

}  // namespace weir::sqlite

#include "store/postgres/pages.hpp"

#include "store/postgres/lists.hpp"
#include "store/postgres/registers.hpp"

namespace weir::postgres {
namespace {

constexpr Int earliest_position = std::numeric_limits<Int>::min(),
              latest_position = std::numeric_limits<Int>::max();

Int as_limit(std::size_t size) { return static_cast<Int>(std::min<std::size_t>(size, largest_number)); }

}  // namespace

Statement read_statement(const Read& read) {
  return Statement::call("read_log", read.user.key(), Log::key(read.user), progress_list(read.user), read.job,
                         read.after, as_limit(read.max_bytes));
}

Page page_of(const Read& read, const Rows& rows) {
  enum Kind : std::uint8_t { log_row, job_row, entry_row };
  enum Column : std::uint8_t { kind, job, epoch, last, count, is_final, progress_version, progress, lines };
  const std::string user_key = read.user.key();
  Page page;
  for (const Row row : rows.all()) {
    std::optional<StoredProgress> shown;
    if (!row.view(progress).empty()) shown = {row.text(job), row.count(progress_version), row.text(progress)};
    if (row.number(kind) == log_row) {
      page.log = Log::decode(row.view(lines)).bounds;
    } else if (row.number(kind) == job_row) {
      const bool has_ended = static_cast<Stage>(row.number(count)) != Stage::unfinished;
      if (read.job) page.job = has_ended ? Page::JobState::ended : Page::JobState::unfinished;
      if (shown && !has_ended) page.progress.push_back(std::move(*shown));
    } else if (row.number(kind) == entry_row) {
      page.entries.push_back({row.view(job) == user_key ? JobId{} : row.text(job),
                              static_cast<std::uint32_t>(row.count(count)),
                              row.text(lines),
                              row.flag(is_final),
                              {row.count(epoch), row.count(last) - row.count(count) + 1},
                              std::move(shown)});
    } else {
      page.more = true;
    }
  }
  return page;
}

Statement scan_statement(const Scan& scan) {
  const std::string list = index_list(scan.index_name);
  const Int until = scan.until ? as_number(*scan.until) : latest_position;
  if (!scan.newest_first) {
    // Nothing sorts between a name and the same with a zero byte added.
    return Statement::call("scan_forwards", list, scan.partition,
                           scan.after ? as_number(scan.after->time) : earliest_position,
                           scan.after ? scan.after->job + '\0' : "", until, as_limit(scan.limit));
  }
  IndexEntry before{as_time(until == latest_position ? until : until + 1)};
  if (scan.after) before = std::min(before, *scan.after);
  return Statement::call("scan_backwards", list, scan.partition, before.time, before.job,
                         as_limit(scan.limit));
}

std::vector<IndexEntry> index_entries_of(const Rows& rows) {
  std::vector<IndexEntry> entries;
  for (const Row row : rows.all()) entries.push_back({row.time(0), row.text(1)});
  return entries;
}

}  // namespace weir::postgres

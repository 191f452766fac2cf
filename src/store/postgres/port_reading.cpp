#include "store/postgres/port_reading.hpp"

#include <fmt/format.h>

#include "store/postgres/job_rows.hpp"
#include "store/postgres/registers.hpp"

namespace weir::postgres {
namespace {

using RowList = std::vector<transfer::Row>;

// For the keys of registers and the names of lists, see registers.hpp and lists.hpp.

void take_log(const Row& row, RowList& rows) {
  const User user = User::from_key(row.view(0).substr(2));
  rows.emplace_back(transfer::LogRow{user, Log::decode(row.view(1)).bounds});
}

void take_job(const Row& row, RowList& rows) {
  rows.emplace_back(transfer::JobRow{User::from_key(row.view(6)), row.text(0),
                                     static_cast<Stage>(row.number(7)), row.text(8), record_of(row)});
}

void take_entry(const Row& row, RowList& rows) {
  Entry entry{.job = row.view(1) == row.view(0) ? "" : row.text(1),
              .count = static_cast<std::uint32_t>(row.count(2)),
              .lines = row.text(3),
              .final = row.flag(4),
              .first = {row.count(5), row.count(6) + 1 - row.count(2)}};
  if (!row.view(8).empty()) entry.last_progress = StoredProgress{entry.job, row.count(7), row.text(8)};
  rows.emplace_back(transfer::EntryRow{User::from_key(row.view(0)), std::move(entry)});
}

void take_attachment(const Row& row, RowList& rows) {
  rows.emplace_back(transfer::AttachmentRow{row.text(0), row.text(1), row.text(2)});
}

void take_chunk(const Row& row, RowList& rows) {
  rows.emplace_back(transfer::ChunkRow{row.text(0), row.count(1), row.count(2), row.text(3)});
}

void take_document(const Row& row, RowList& rows) {
  const auto expires = row.is_null(3) ? std::nullopt : std::optional{row.time(3)};
  rows.emplace_back(transfer::DocumentRow{row.text(0), {row.text(1), row.text(2), expires}});
}

void take_counters(const Row& row, RowList& rows) {
  const std::string_view key = row.view(0);
  const std::size_t partition = static_cast<unsigned char>(key.at(1));
  if (row.number(1) != 0)
    rows.emplace_back(transfer::CounterRow{partition, std::string{key.substr(2)}, row.number(1)});
  for (const auto& [name, count] : Totals::decode(row.view(2)).counts)
    rows.emplace_back(transfer::CounterRow{partition, name, count, true});
}

void take_member(const Row& row, RowList& rows) {
  const std::string_view list = row.view(1), member = row.view(3);
  const std::string name{list.substr(1)};
  if (list.starts_with('i')) {
    rows.emplace_back(transfer::IndexRow{row.count(0), {name, {row.time(2), JobId{member}}}});
  } else {
    rows.emplace_back(transfer::QueueRow{row.count(0), name, row.number(2), std::string{member.substr(1)},
                                         member.starts_with('j')});
  }
}

struct TableReading {
  std::string_view query;  // {} stands for the schema.
  int rows_at_once;        // So many of the largest take about 16 MiB.
  void (*take)(const Row&, RowList&);
};

// The groups' registers and the lists of progress hold only what these imply.
constexpr std::array<TableReading, 8> table_readings{{
    {"SELECT key, data FROM {}.registers WHERE key >= 'l' AND key < 'm' AND data <> ''", 2000, take_log},
    {"SELECT id, description, state, numbers, progress, progress_version, user_key, stage, lease FROM "
     "{}.jobs",
     256, take_job},
    {"SELECT user_key, job, count, lines, final, epoch, last, progress_version, progress FROM {}.entries "
     "ORDER BY user_key, last",
     512, take_entry},
    {"SELECT job, name, text FROM {}.attachments", 512, take_attachment},
    {"SELECT job, blob, position, bytes FROM {}.chunks WHERE expires IS NULL", 256, take_chunk},
    {"SELECT collection, key, value, expires FROM {}.documents", 64, take_document},
    {"SELECT key, number, data FROM {}.registers WHERE substr(key, 1, 1) IN ('c', 't')", 5000, take_counters},
    {"SELECT part, name, position, member FROM {}.lists WHERE substr(name, 1, 1) IN ('i', 'q')", 5000,
     take_member},
}};

}  // namespace

Task<> read_rows(Connection& connection, std::string schema, Duration timeout, transfer::RowSink& sink) {
  // The transaction is idle while the sink works. A sort would be silent until it had read its whole table.
  co_await connection.run_script(
      "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0;"
      "SET LOCAL enable_sort = off; SET LOCAL jit = off",
      timeout);
  for (const auto& [query, rows_at_once, take] : table_readings) {
    co_await connection.run_script(
        "DECLARE unread NO SCROLL CURSOR FOR " + fmt::format(fmt::runtime(query), schema), timeout);
    const Statement fetch = Statement::plain(fmt::format("FETCH {} FROM unread", rows_at_once));
    for (bool more = true; more;) {
      RowList rows;
      const Rows page = (co_await connection.run({&fetch, 1}, timeout)).front();
      for (const Row row : page.all()) take(row, rows);
      for (transfer::Row& row : rows) co_await sink.add(std::move(row));
      more = page.size() == rows_at_once;
    }
    co_await connection.run_script("CLOSE unread", timeout);
  }
  co_await connection.run_script("COMMIT", timeout);
}

}  // namespace weir::postgres

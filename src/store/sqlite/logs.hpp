#pragma once

#include <span>

#include "store/sqlite/connection.hpp"
#include "store/store.hpp"

// Users' logs and their entries.
namespace weir::sqlite {

// Drawn at each opening of the database, which may be a restored backup.
enum class Term : std::uint64_t {};

struct LogRow {
  std::int64_t number = 0;
  Cursor head;
  Term term{};

  // Stands for the job in entries that have none.
  [[nodiscard]] std::int64_t no_job() const { return -number; }
};

// What a write did to a log, for the hint that follows its commit.
struct LogWrite {
  Cursor before, head;
  std::optional<StoredProgress> progress;
};

LogRow find_or_add_log(Connection& db, const User& user);
void insert_entry(Connection& db, const LogRow& log, std::int64_t job, const Entry& entry);
void save_head(Connection& db, const LogRow& log);
// Numbers the entries, stores them as the job's, and moves the log's head past them.
void add_entries(Connection& db, Term term, LogRow& log, std::int64_t job, std::span<Entry> entries);

LogWrite announce(Connection& db, Term term, const User& user, Entry& entry);
void purge_announcements(Connection& db, const User& user);
Page read(Connection& db, const Read& read);

}  // namespace weir::sqlite

#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include <sqlite3.h>

#include "platform/base/time.hpp"
#include "store/sqlite/query.hpp"

namespace weir::sqlite {

struct Error : std::runtime_error {
  // Whatever last went wrong on the connection.
  explicit Error(sqlite3* connection);

  [[nodiscard]] bool out_of_room() const;
  [[nodiscard]] bool locked() const { return code == SQLITE_BUSY; }
  [[nodiscard]] bool unreadable() const { return code == SQLITE_NOTADB || code == SQLITE_CORRUPT; }

  int code;

 private:
  Error(sqlite3* connection, int system_error);
  int system_error_;
};

// A statement while it runs.
class Rows {
 public:
  explicit Rows(sqlite3_stmt* statement) : statement_{statement} {}

  // Reads the next row's leading columns; false if there is none.
  bool next(auto&... columns) {
    if (!step()) return false;
    [[maybe_unused]] int index = 0;
    (get(index++, columns), ...);
    return true;
  }

 private:
  friend class Connection;
  struct Reset {
    void operator()(sqlite3_stmt* statement) const { sqlite3_reset(statement); }
  };

  bool step();
  void check(int result) const;

  void bind(int index, std::int64_t number);
  void bind(int index, std::string_view text);
  void bind(int index, Time time) { bind(index, time.time_since_epoch().count()); }
  template <typename Enum>
    requires std::is_enum_v<Enum>
  void bind(int index, Enum value) {
    bind(index, static_cast<std::int64_t>(value));
  }
  void bind(int index, std::unsigned_integral auto number) { bind(index, static_cast<std::int64_t>(number)); }
  template <typename T>
  void bind(int index, const std::optional<T>& value) {
    value ? bind(index, *value) : check(sqlite3_bind_null(statement_.get(), index));
  }

  void get(int index, std::string& text) const;
  void get(int index, Time& time) const { time = Time{Duration{integer(index)}}; }
  template <typename Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void get(int index, Number& number) const {
    number = static_cast<Number>(integer(index));
  }
  template <typename T>
  void get(int index, std::optional<T>& value) const {
    value.reset();
    if (sqlite3_column_type(statement_.get(), index) != SQLITE_NULL) get(index, value.emplace());
  }
  [[nodiscard]] std::int64_t integer(int index) const {
    return sqlite3_column_int64(statement_.get(), index);
  }

  std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

// A connection and its prepared statements, for one thread at a time. Failures are thrown as Error.
class Connection {
 public:
  // The file must exist.
  explicit Connection(const std::filesystem::path& path);

  // Texts are not copied: they must outlive the rows.
  template <typename... Values>
  Rows query(Query query, const Values&... values) {
    Rows rows{prepared(query)};
    [[maybe_unused]] int index = 0;
    (rows.bind(++index, values), ...);
    return rows;
  }

  // Gives the number of rows that changed.
  std::size_t run(Query statement, const auto&... values) {
    query(statement, values...).next();
    return static_cast<std::size_t>(sqlite3_changes(handle()));
  }

  // Gives the new row's number.
  std::int64_t insert(Query statement, const auto&... values) {
    run(statement, values...);
    return sqlite3_last_insert_rowid(handle());
  }

  // The first column of the first row.
  template <typename T>
  std::optional<T> value(Query statement, const auto&... values) {
    T found{};
    if (!query(statement, values...).next(found)) return std::nullopt;
    return found;
  }

  void run_script(std::string_view script);
  // Whether the transaction under way has the write lock.
  [[nodiscard]] bool is_writing() const { return sqlite3_txn_state(handle(), nullptr) == SQLITE_TXN_WRITE; }
  [[nodiscard]] sqlite3* handle() const { return handle_.get(); }

 private:
  struct Close {
    void operator()(sqlite3* connection) const { sqlite3_close(connection); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  sqlite3_stmt* prepared(Query query);

  std::unique_ptr<sqlite3, Close> handle_;
  std::unordered_map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

// Rolls back unless it is committed.
class Transaction {
 public:
  Transaction(Connection& db, Query begin) : db_{db} { db_.run(begin); }
  Transaction(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Connection& db_;
};

}  // namespace weir::sqlite

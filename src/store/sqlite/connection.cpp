#include "store/sqlite/connection.hpp"

#include <cerrno>
#include <mutex>
#include <system_error>

#include "store/sqlite/gathering_vfs.hpp"

namespace weir::sqlite {
namespace {

// Only another program, such as the sqlite3 shell, holds a lock for long.
constexpr int lock_patience_ms = 250;

std::string describe_failure(sqlite3* connection, int system_error) {
  std::string text = sqlite3_errmsg(connection);
  const int code = sqlite3_errcode(connection);
  if (code == SQLITE_IOERR && system_error != 0) text += ": " + std::generic_category().message(system_error);
  return text;
}

}  // namespace

// sqlite3_system_errno() is not set when it is the commit that fails.
Error::Error(sqlite3* connection) : Error{connection, errno} {}

Error::Error(sqlite3* connection, int system_error)
    : std::runtime_error{describe_failure(connection, system_error)},
      code{sqlite3_errcode(connection)},
      system_error_{system_error} {}

bool Error::out_of_room() const {
  const bool refused = system_error_ == ENOSPC || system_error_ == EDQUOT || system_error_ == EFBIG;
  return code == SQLITE_FULL || (code == SQLITE_IOERR && refused);
}

bool Rows::step() {
  errno = 0;
  const int result = sqlite3_step(statement_.get());
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(result);
  return result == SQLITE_ROW;
}

void Rows::check(int result) const {
  if (result != SQLITE_OK) throw Error{sqlite3_db_handle(statement_.get())};
}

void Rows::bind(int index, std::int64_t number) {
  check(sqlite3_bind_int64(statement_.get(), index, number));
}

void Rows::bind(int index, std::string_view text) {
  const char* bytes = text.empty() ? "" : text.data();  // A null pointer would bind NULL.
  check(sqlite3_bind_text64(statement_.get(), index, bytes, text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Rows::get(int index, std::string& text) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_.get(), index));
  text = std::string_view{bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), index))};
}

Connection::Connection(const std::filesystem::path& path) {
  // Counting its memory would make SQLite take one lock for every allocation of every thread.
  static std::once_flag configured;
  std::call_once(configured, [] { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); });

  // An absolute path cannot be taken for a URI or for ":memory:".
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened,
                                     SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, gathering_vfs());
  handle_.reset(opened);
  if (result != SQLITE_OK) throw Error{opened};
  sqlite3_busy_timeout(opened, lock_patience_ms);
}

void Connection::run_script(std::string_view script) {
  if (sqlite3_exec(handle(), std::string{script}.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw Error{handle()};
  }
}

sqlite3_stmt* Connection::prepared(Query query) {
  const std::string_view text = query.text();
  auto& statement = statements_[text.data()];
  if (!statement) {
    sqlite3_stmt* made = nullptr;
    const int result = sqlite3_prepare_v3(handle(), text.data(), static_cast<int>(text.size()),
                                          SQLITE_PREPARE_PERSISTENT, &made, nullptr);
    if (result != SQLITE_OK) throw Error{handle()};
    statement.reset(made);
  }
  return statement.get();
}

void Transaction::commit() {
  const FrameGathering gathering;
  db_.run("commit");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(db_.handle()) == 0)
    sqlite3_exec(db_.handle(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace weir::sqlite

#include "store/sqlite/files.hpp"
#include "store/sqlite/format.hpp"
#include "store/sqlite/journal.hpp"
#include "store/sqlite/port_rows.hpp"
#include "store/sqlite/sqlite_store.hpp"

namespace weir::sqlite {
namespace {

constexpr std::string_view erase_all_but_documents = R"(
  DELETE FROM logs; DELETE FROM epochs; DELETE FROM entries;
  DELETE FROM jobs; DELETE FROM descriptions; DELETE FROM states; DELETE FROM attachments;
  DELETE FROM blobs; DELETE FROM chunks; DELETE FROM indexes; DELETE FROM counters; DELETE FROM queue;
)";

class SqlitePort final : public transfer::Port {
 public:
  explicit SqlitePort(std::filesystem::path path) : path_{std::move(path)} {}

  Task<bool> connect() override { co_return std::filesystem::exists(path_); }
  Task<transfer::Presence> presence(std::string /*presence_set*/) override { co_return transfer::Presence{}; }

  Task<> open() override {
    try {
      lock_.emplace(path_);
    } catch (const InUse&) {
      throw store_problem("store_busy", "it is in use; stop the Weir that has it open");
    }
    db_.emplace(path_);
    migrate(*db_);
    db_->run_script("PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST; PRAGMA cache_size = -16384");
    file_journal();
    co_return;
  }

  Task<> close() override {
    db_.reset();
    lock_.reset();
    co_return;
  }

  Task<> read(transfer::RowSink& sink) override { return read_rows(*db_, sink); }

  Task<> write(std::span<const transfer::Row> rows) override {
    Transaction transaction{*db_, "begin_writing"};
    for (const transfer::Row& row : rows) write_row(*db_, row);
    co_return transaction.commit();
  }

  Task<> clear() override {
    Transaction transaction{*db_, "begin_writing"};
    db_->run_script(erase_all_but_documents);
    db_->run("erase_other_documents", transfer::mark_collection);
    co_return transaction.commit();
  }

  Task<std::string> mark() override {
    co_return db_->value<std::string>("find_document", transfer::mark_collection, transfer::mark_key)
        .value_or("");
  }

  Task<> set_mark(std::string value) override {
    if (value.empty()) {
      db_->run("erase_document", transfer::mark_collection, transfer::mark_key);
    } else {
      db_->run("put_document", transfer::mark_collection, transfer::mark_key, std::optional<Time>{}, value);
    }
    co_return;
  }

 private:
  // After a kill, and in a backup, the newest reports are not in the tables yet.
  void file_journal() {
    Journal journal;
    Transaction transaction{*db_, "begin_writing"};
    journal.open(path_, true);
    journal.begin(*db_);
    while (journal.file_older(*db_, Time::max())) continue;
    journal.before_commit(*db_);
    transaction.commit();
    journal.after_commit();
    journal.close();
  }

  std::filesystem::path path_;
  std::optional<DatabaseLock> lock_;
  std::optional<Connection> db_;
};

}  // namespace
}  // namespace weir::sqlite

std::unique_ptr<weir::transfer::Port> weir::make_sqlite_port(std::filesystem::path path) {
  return std::make_unique<sqlite::SqlitePort>(std::move(path));
}

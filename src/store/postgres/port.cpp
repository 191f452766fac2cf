#include <fmt/format.h>

#include "store/postgres/link.hpp"
#include "store/postgres/port_reading.hpp"
#include "store/postgres/port_writing.hpp"
#include "store/postgres/schema.hpp"

namespace weir::postgres {
namespace {

// It has none of a Link's upkeep, which would change the store while it is compared.
class PostgresPort final : public transfer::Port {
 public:
  explicit PostgresPort(PostgresOptions options) : setup_{std::move(options)} {}

  Task<bool> connect() override try {
    pool_.emplace(options_, setup_.parameters);
    co_return (co_await ask("SELECT to_regclass('{}.presence') IS NOT NULL")).front().flag(0);
  } catch (const Failure& failure) {
    rethrow_at_start(failure);
  }

  Task<transfer::Presence> presence(std::string presence_set) override {
    transfer::Presence found{(co_await pool_->run(Statement::call("clock"))).front().time(0)};
    const Rows rows = co_await pool_->run(
        Statement::call("post_presence", presence_set, std::nullopt, std::nullopt, std::nullopt, found.now));
    for (const Row row : rows.all()) found.members.push_back({row.text(0), row.text(1), row.time(2)});
    co_return found;
  }

  Task<> open() override try { co_await prepare_schema(*pool_, options_); } catch (const Failure& failure) {
    rethrow_at_start(failure);
  }

  Task<> close() override {
    if (standbys_) standbys_->stop();
    if (pool_) co_await pool_->close();
    co_await background_.stop();
    standbys_.reset();
    pool_.reset();
  }

  Task<> read(transfer::RowSink& sink) override {
    const Pool::Lease connection = co_await pool_->acquire();
    co_await read_rows(*connection, schema_, options_.timeout, sink);
  }

  Task<> write(std::span<const transfer::Row> rows) override {
    Import page{rows};
    co_await change([&](Pipeline& lookups) { page.look_up(lookups); },
                    [&](Pipeline& changes) { page.store(changes, schema_); });
  }

  // The standbys are not waited for, since emptying the registers begins a term. The next write waits.
  Task<> clear() override {
    co_await transact({}, [&](Pipeline& changes) {
      changes.add(Statement::plain(fmt::format(
          "TRUNCATE {0}.jobs, {0}.attachments, {0}.entries, {0}.registers, {0}.lists, {0}.floors, {0}.chunks",
          schema_)));
      changes.add(Statement::plain(fmt::format("DELETE FROM {}.documents WHERE collection <> '{}'", schema_,
                                               transfer::mark_collection)));
    });
  }

  Task<std::size_t> inbox_size() override {
    co_return (co_await ask("SELECT count(*) FROM {}.submissions")).front().count(0);
  }

  Task<std::string> mark() override {
    const Statement find = Statement::call("find_document", mark_collection_, mark_key_);
    co_return (co_await pool_->run(find)).front().text(0);
  }

  Task<> set_mark(std::string value) override {
    co_await change({}, [&](Pipeline& changes) {
      changes.add(value.empty() ? Statement::call("erase_document", mark_collection_, mark_key_)
                                : Statement::call("put_document", mark_collection_, mark_key_, value,
                                                  std::nullopt, true));
    });
  }

 private:
  using Step = std::function<void(Pipeline&)>;

  [[noreturn]] static void rethrow_at_start(const Failure& failure) {
    if (failure.kind == Failure::Kind::lasting) throw std::runtime_error{failure.detail};
    throw Failure{failure};
  }

  Task<Rows> ask(std::string_view query) {
    return pool_->run(Statement::plain(fmt::format(fmt::runtime(query), schema_)));
  }

  // Watching the standbys writes to the store, so it begins only in one that is written anyway.
  Task<> change(Step look_up, Step store) {
    if (!standbys_) co_await standbys_.emplace(*pool_, options_, setup_.clock).start(background_);
    co_await standbys_->confirm(co_await transact(std::move(look_up), std::move(store)));
  }

  // Gives the term. Its lock lets the last transaction of a run that was killed end first.
  Task<std::int64_t> transact(Step look_up, Step store) {
    const Pool::Lease connection = co_await pool_->acquire();
    const Duration timeout = options_.timeout;
    std::int64_t term = 0;
    Columns<Int> locks;
    locks.add(static_cast<Int>(catalogue_lock));
    Pipeline lookups, changes;
    lookups.add(Statement::plain("BEGIN ISOLATION LEVEL READ COMMITTED"));
    lookups.add(Statement::call("begin_batch", locks, to_ms(timeout), to_ms(timeout)),
                [&](const Rows& rows) { term = rows.front().number(1); });
    if (look_up) look_up(lookups);
    lookups.take(co_await connection->run(lookups.statements(), timeout));
    store(changes);
    changes.add(Statement::plain("COMMIT"));
    co_await connection->run(changes.statements(), timeout);
    co_return term;
  }

  static constexpr Bytes mark_collection_ = transfer::mark_collection, mark_key_ = transfer::mark_key;

  Setup setup_;
  const PostgresOptions& options_ = setup_.options;
  const std::string schema_ = '"' + options_.schema + '"';
  std::optional<Pool> pool_;
  std::optional<Standbys> standbys_;
  Background background_;
};

}  // namespace
}  // namespace weir::postgres

std::unique_ptr<weir::transfer::Port> weir::make_postgres_port(PostgresOptions options) {
  return std::make_unique<postgres::PostgresPort>(std::move(options));
}

#include "store/postgres/schema.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "platform/base/crypto.hpp"
#include "store/postgres/sql.hpp"

namespace weir::postgres {
namespace {

constexpr std::int64_t oldest_server = 13'00'00;
constexpr std::size_t longest_schema_name = 48;
// Making tables waits for the disk many times, and for other replicas that do the same.
constexpr Duration schema_timeout = 30s;

std::string routines() {
  using namespace embedded;
  return fmt::format("{}{}{}{}{}{}{}{}{}", common_sql, reads_sql, writes_sql, counters_sql, feed_sql,
                     upkeep_sql, standbys_sql, submit_sql, settings_sql);
}

class Installer {
 public:
  Installer(Connection& connection, std::string_view schema) : connection_{connection}, schema_{schema} {}

  Task<> run() const {
    co_await script(
        fmt::format("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = {0};"
                    "SET LOCAL lock_timeout = {0}; SET LOCAL idle_in_transaction_session_timeout = {0};"
                    "SET LOCAL search_path = pg_catalog; SET LOCAL synchronous_commit = local;"
                    "SET LOCAL standard_conforming_strings = on;"
                    "SELECT pg_advisory_xact_lock(hashtextextended('the schema {1}', 0))",
                    to_ms(schema_timeout), schema_));
    co_await make_tables();
    const Rows stored = co_await query("SELECT version, routines FROM weir.format");
    if (stored.size() != 1)
      throw Failure{"its table `format` is not as Weir left it; a restore may be under way"};
    check_format(stored.front().number(0));
    const std::string wanted = routines(), digest = to_base64url(sha256(wanted));
    if (stored.front().view(1) != digest)
      co_await script(fmt::format("{} UPDATE weir.format SET routines = '{}'", wanted, digest));
    co_await script("COMMIT");
  }

 private:
  Task<> make_tables() const {
    const Rows found =
        co_await query(fmt::format("SELECT current_setting('server_version_num')::int8, n.oid IS NOT NULL, "
                                   "       (SELECT count(*) FROM pg_class WHERE relnamespace = n.oid), "
                                   "       (SELECT count(*) FROM pg_class WHERE relnamespace = n.oid AND "
                                   "relname IN ('format', 'registers')) "
                                   "FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = '{}'",
                                   schema_));
    const Row row = found.front();
    if (row.number(0) < oldest_server)
      throw Failure{"Weir needs PostgreSQL 13 or later", Failure::Kind::lasting};
    if (row.number(3) == 2) co_return;
    if (row.number(2) > 0) {
      throw Failure{
          fmt::format("the schema {} holds tables that are not Weir's; name another in store.schema",
                      schema_),
          Failure::Kind::lasting};
    }
    // Even IF NOT EXISTS needs the right to create one.
    if (!row.flag(1)) co_await script(fmt::format("CREATE SCHEMA \"{}\"", schema_));
    co_await script(embedded::tables_sql);
  }

  [[nodiscard]] std::string in_schema(std::string_view sql) const {
    return boost::replace_all_copy(std::string{sql}, "weir.", fmt::format("\"{}\".", schema_));
  }

  Task<> script(std::string_view sql) const {
    co_await connection_.run_script(in_schema(sql), schema_timeout);
  }

  Task<Rows> query(std::string_view sql) const {
    const Statement statement = Statement::plain(in_schema(sql));
    co_return (co_await connection_.run({&statement, 1}, schema_timeout)).front();
  }

  Connection& connection_;
  std::string_view schema_;
};

}  // namespace

void check_schema_name(std::string_view name) {
  if (name.empty() || name.size() > longest_schema_name || name.starts_with("pg_") ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
    throw std::runtime_error{
        fmt::format("`store.schema` must be up to {} small letters, digits and _, and not start with pg_",
                    longest_schema_name)};
  }
}

void check_format(std::int64_t version) {
  if (version == format_version) return;
  throw Failure{fmt::format("its data is in format {}, and this Weir knows only format {}; upgrade Weir",
                            version, format_version),
                Failure::Kind::lasting};
}

Task<> prepare_schema(Pool& pool, const PostgresOptions& options) {
  const Pool::Lease connection = co_await pool.acquire();
  co_await Installer{*connection, options.schema}.run();
}

}  // namespace weir::postgres

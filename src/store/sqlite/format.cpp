#include "store/sqlite/format.hpp"

#include <span>

#include <fmt/format.h>

namespace weir::sqlite {
namespace {

constexpr std::int64_t application_id = 0x57656972;  // "Weir"

// Each takes the format one version on. One that has been released never changes.
constexpr std::array migrations{embedded::format_1_sql};

}  // namespace

std::size_t format_version(Connection& db) {
  std::int64_t application = 0;
  std::size_t version = 0;
  bool empty = false;
  db.query("identify").next(application, version, empty);
  if (empty && application == 0 && version == 0) return 0;
  if (application != application_id) throw std::runtime_error{"it is another program's database"};
  if (version > migrations.size()) {
    throw std::runtime_error{
        fmt::format("it has format {}, from a newer Weir, and this one knows formats up to {}; upgrade Weir "
                    "or restore a backup",
                    version, migrations.size())};
  }
  return version;
}

void migrate(Connection& db) {
  const std::size_t version = format_version(db);
  db.run_script("PRAGMA journal_mode = WAL");
  if (version == migrations.size()) return;

  Transaction transaction{db, "begin_writing"};
  for (const std::string_view script : std::span{migrations}.subspan(version)) db.run_script(script);
  db.run_script(
      fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, migrations.size()));
  transaction.commit();
}

}  // namespace weir::sqlite

#include <memory>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/settings_flags.hpp"
#include "cli/terminal.hpp"
#include "server/config/secrets.hpp"
#include "store/sqlite/sqlite_store.hpp"

namespace weir::cli {
namespace {

struct BackupArguments {
  SettingsFlags settings;
  std::string file;
};

int back_up(const BackupArguments& arguments) {
  const auto database = config::sqlite_path(config::load(arguments.settings.sources()).settings.store.url);
  if (!database)
    throw Failure{
        exit_bad_settings,
        "store.url is not a SQLite store; back PostgreSQL up with pg_dump, and Redis with redis-cli --rdb"};
  backup_sqlite(*database, arguments.file);
  print(fmt::format("Copied {} to {}\n", printable(database->string()), printable(arguments.file)));
  return exit_ok;
}

}  // namespace

Command backup_command() {
  const auto arguments = std::make_shared<BackupArguments>();
  Command command{.name = "backup",
                  .summary = "Copy the SQLite store to a new file, even while it is in use",
                  .options = {{.name = "FILE",
                               .help = "Where the copy goes.",
                               .into = &arguments->file,
                               .required = true}},
                  .run = [arguments] { return back_up(*arguments); }};
  arguments->settings.add_to(command);
  command.footer = "To restore, stop the server and start it on the copy. The copy does not hold the keys.";
  return command;
}

}  // namespace weir::cli

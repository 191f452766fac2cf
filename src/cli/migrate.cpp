#include "tools/migrate/migrate.hpp"

#include <csignal>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "platform/runtime/system_loop.hpp"
#include "server/config/secrets.hpp"
#include "server/make_store.hpp"

namespace weir::cli {
namespace {

// Nobody waits on a page, and a busy store may take a while over one.
constexpr Duration least_store_timeout = 10s;

// How one of the two stores is named. WEIR_STORE_URL and the like are not read: they would name both.
struct StoreFlags {
  std::string flag;  // --from or --to.
  std::optional<std::string> url;
  std::string file;
  std::vector<std::string> sets;

  void add_to(Command& command, const std::string& side) {
    command.options.insert(
        command.options.end(),
        {{flag, "URL", "The " + side + ", as in store.url", &url},
         {flag + "-config", "FILE", "A TOML file with the " + side + "'s settings", &file},
         {flag + "-set", "KEY=VALUE", "One of the " + side + "'s settings, such as store.prefix", &sets}});
  }

  [[nodiscard]] Settings load() const {
    config::Sources sources{.file = file};
    for (const auto& [name, value] : config::process_environment()) {
      if (!name.starts_with("WEIR_")) sources.environment.emplace(name, value);
    }
    if (url) sources.sets.push_back({"store.url=" + *url, flag});
    for (const std::string& assignment : sets) sources.sets.push_back({assignment, flag + "-set"});
    config::Loaded loaded = config::load(sources);
    if (!loaded.origins.contains("store.url") || url == "")
      throw Failure{exit_usage, fmt::format("give {0} URL, or a {0}-config file that has store.url", flag)};
    StoreSettings& store = loaded.settings.store;
    store.timeout = std::max(store.timeout, least_store_timeout);
    return std::move(loaded.settings);
  }

  [[nodiscard]] std::unique_ptr<transfer::Port> port(const StoreSettings& settings) const {
    try {
      return make_port(settings);
    } catch (const std::runtime_error& error) {
      throw Failure{exit_bad_settings, fmt::format("{}: {}", flag, error.what())};
    }
  }
};

struct MigrateArguments {
  StoreFlags from{"--from"}, to{"--to"};
};

bool is_same_store(const StoreSettings& one, const StoreSettings& other) {
  const auto path = config::sqlite_path(one.url), other_path = config::sqlite_path(other.url);
  std::error_code missing;
  if (path && other_path) return std::filesystem::equivalent(*path, *other_path, missing);
  return one.url == other.url && one.prefix == other.prefix && one.schema == other.schema;
}

void show_progress(const migrate::Progress& progress) {
  std::string line{progress.step};
  if (progress.rows == 0) {
    line += "...";
  } else if (const auto total = progress.total) {
    line += fmt::format(": {} of {} rows, {}%", progress.rows, *total, 100 * progress.rows / *total);
  } else {
    line += fmt::format(": {} rows", progress.rows);
  }
  std::fputs((line + '\n').c_str(), stderr);
}

// What lies beside a SQLite database, and so is in no store.
std::string what_stays_behind(const Settings& source, const Settings& target) {
  const auto database = config::sqlite_path(source.store.url);
  const auto new_database = config::sqlite_path(target.store.url);
  if (!database) {
    return new_database ? "Keep `auth.admin_key`, `auth.token_secret` and `files.store` as they were.\n" : "";
  }
  std::string text;
  if (const auto secrets = config::secrets_path(*database); std::filesystem::exists(secrets)) {
    text +=
        fmt::format("The admin key and the token secret are in {}. So that keys and tokens stay valid, {}.\n",
                    printable(secrets.string()),
                    new_database ? "copy it to " + printable(config::secrets_path(*new_database).string())
                                 : "give every replica its `auth.admin_key` and `auth.token_secret`");
  }
  if (std::filesystem::exists(source.files.store) && source.files.store != target.files.store) {
    text += fmt::format("The jobs' files are in {}. Set `files.store` to that folder, or to a copy of it.\n",
                        printable(source.files.store));
  }
  return text;
}

ExitCode exit_code_of(migrate::Error::Kind kind) {
  if (kind == migrate::Error::Kind::refused) return exit_bad_input;
  return kind == migrate::Error::Kind::busy ? exit_try_later : exit_error;
}

int run_migration(const MigrateArguments& arguments) try {
  const Settings from = arguments.from.load(), to = arguments.to.load();
  if (is_same_store(from.store, to.store)) throw Failure{exit_usage, "--from and --to name the same store"};
  // A source that would not survive a restart is a good one to leave.
  StoreSettings leaving = from.store;
  leaving.disposable = true;
  const auto source = arguments.from.port(leaving), target = arguments.to.port(to.store);

  std::signal(SIGXFSZ, SIG_IGN);  // A file-size limit is then an error that the store reports.
  SystemLoop loop;
  const auto [contents, copied] = loop.run(migrate::run(*source, *target, {from.fleet.lease, show_progress}));
  print(fmt::format("{} {}, and matches the source. Start Weir on it, and not on the source.\n{}",
                    copied ? "The target now holds" : "The target already holds", contents.summary(),
                    what_stays_behind(from, to)));
  return exit_ok;
} catch (const migrate::Error& error) {
  throw Failure{exit_code_of(error.kind), error.what()};
}

}  // namespace

Command migrate_command() {
  const auto arguments = std::make_shared<MigrateArguments>();
  Command command{
      .name = "migrate",
      .summary = "Copy everything from one store to an empty one, and check the copy",
      .footer =
          "Stop every replica first. If it is interrupted, run it again. Secrets and files are not copied.",
      .run = [arguments] { return run_migration(*arguments); }};
  arguments->from.add_to(command, "source");
  arguments->to.add_to(command, "target");
  return command;
}

}  // namespace weir::cli

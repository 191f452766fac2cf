#include "server/config/secrets.hpp"

#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "platform/runtime/world.hpp"
#include "server/config/settings_file.hpp"

namespace weir::config {
namespace {

namespace fs = std::filesystem;

Error cannot_make(const fs::path& path, int cause) {
  return Error{fmt::format("cannot make {}: {}", path.string(), std::strerror(cause))};
}

// The innermost folder is private, since it will hold users' jobs.
void make_folder(const fs::path& folder) {
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) throw cannot_make(folder, error.value());
}

// The file is written under another name and then linked, which fails if it exists. So of two first starts
// one wins, and neither they nor a crash can leave half a file.
void make_secrets(const fs::path& path) {
  const std::string text = fmt::format(
      "# Made by Weir's first start. Settings of the same names take their place.\n"
      "[auth]\nadmin_key = \"{}\"\ntoken_secret = \"{}\"\n",
      "weir_" + random_token(40), random_token(48));
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);  // With mode 0600.
  if (file < 0) throw cannot_make(path, errno);

  errno = ENOSPC;  // What a short write means.
  const bool made = write(file, text.data(), text.size()) == std::ssize(text) && fsync(file) == 0 &&
                    (link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
  const int cause = errno;
  close(file);
  unlink(draft.c_str());
  if (!made) throw cannot_make(path, cause);
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

void fill_in_secrets(const fs::path& path, Loaded& loaded) {
  for (const Given& given : read_settings_file(path.string()).values) {
    const Setting* setting = find_setting(given.key);
    if (setting == nullptr || !setting->is(secret)) {
      throw Error{fmt::format("{}: `{}` is not one of the secrets", given.origin, given.key)};
    }
    if (!setting->field->read(loaded.settings).empty()) continue;
    if (!setting->field->assign(loaded.settings, given.items)) {
      throw Error{fmt::format("{}: `{}` must be {}", given.origin, given.key, setting->field->expected())};
    }
    loaded.origins[given.key] = given.origin;
  }
}

bool lacks_a_secret(const AuthSettings& auth) { return auth.admin_key.empty() || auth.token_secret.empty(); }

}  // namespace

std::optional<fs::path> default_store_path(const Environment& environment) {
  const auto folder_in = [&](std::string_view variable) {
    const auto found = environment.find(variable);
    return fs::path{found == environment.end() ? "" : found->second};
  };
  // The XDG specification has relative paths ignored.
  if (const fs::path state = folder_in("XDG_STATE_HOME"); state.is_absolute()) return state / "weir/weir.db";
  if (const fs::path home = folder_in("HOME"); !home.empty()) return home / ".local/state/weir/weir.db";
  return std::nullopt;
}

std::optional<fs::path> sqlite_path(std::string_view store_url) {
  if (take_until(store_url, ':') != "sqlite") return std::nullopt;
  if (store_url.starts_with("//")) store_url.remove_prefix(2);  // As in sqlite:///var/lib/weir.db.
  if (store_url.empty()) return std::nullopt;
  return fs::path{store_url};
}

fs::path secrets_path(const fs::path& database) { return database.string() + ".secrets"; }

void read_secrets(Loaded& loaded) {
  const auto database = sqlite_path(loaded.settings.store.url);
  if (database && lacks_a_secret(loaded.settings.auth) && is_there(secrets_path(*database))) {
    fill_in_secrets(secrets_path(*database), loaded);
  }
}

void provide_secrets(Loaded& loaded) {
  const AuthSettings& auth = loaded.settings.auth;
  const auto database = sqlite_path(loaded.settings.store.url);
  if (database) {
    if (database->has_parent_path()) make_folder(database->parent_path());
    if (lacks_a_secret(auth) && !is_there(secrets_path(*database))) make_secrets(secrets_path(*database));
    read_secrets(loaded);
  }
  if (!lacks_a_secret(auth)) return;

  const std::string key = auth.admin_key.empty() ? "auth.admin_key" : "auth.token_secret";
  if (database) {
    throw Error{fmt::format("{} lacks `{}`; give it, or delete the file to have new secrets made",
                            secrets_path(*database).string(), key)};
  }
  throw Error{fmt::format(
      "on PostgreSQL and Redis, `auth.admin_key` and `auth.token_secret` must be given, the same on every "
      "replica; set {} to the output of `openssl rand -hex 32`",
      Setting::variable_for(key))};
}

std::optional<std::string> default_admin_key(const Environment& environment) {
  const auto database = default_store_path(environment);
  if (!database || !is_there(secrets_path(*database))) return std::nullopt;
  Loaded loaded;
  fill_in_secrets(secrets_path(*database), loaded);
  const Items& keys = loaded.settings.auth.admin_key;
  return keys.empty() ? std::nullopt : std::optional{keys.front()};
}

}  // namespace weir::config

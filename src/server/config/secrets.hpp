#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "server/config/loader.hpp"

// Where an embedded store lies, and the secrets that its first start leaves beside it.
namespace weir::config {

// $XDG_STATE_HOME/weir/weir.db, or the same under ~/.local/state. Nothing if neither variable is set.
std::optional<std::filesystem::path> default_store_path(const Environment& environment);
// The PATH of `sqlite:PATH`; nothing for another kind of store.
std::optional<std::filesystem::path> sqlite_path(std::string_view store_url);
// weir.db keeps its secrets in weir.db.secrets, a TOML file with an [auth] table.
std::filesystem::path secrets_path(const std::filesystem::path& database);

// Fills in `auth.admin_key` and `auth.token_secret` where they were not given. On SQLite this makes the
// database's folder and, once, the secrets. On other stores both must have been given. Throws Error.
void provide_secrets(Loaded& loaded);
// The same for a command that only looks: it makes nothing, and leaves empty what does not exist yet.
void read_secrets(Loaded& loaded);

// The admin key of the default store, if this user has started it.
std::optional<std::string> default_admin_key(const Environment& environment);

}  // namespace weir::config

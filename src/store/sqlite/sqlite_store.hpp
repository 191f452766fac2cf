#pragma once

#include <filesystem>
#include <memory>

#include "store/store.hpp"
#include "store/transfer.hpp"

namespace weir {

struct SqliteOptions {
  std::filesystem::path path;
  bool sync = true;                  // Whether a write reaches the disk before it is acknowledged.
  std::size_t write_queue = 10'000;  // How many writes may wait; more get store_busy.
  // With less room than this on the disk, only essential writes pass. By default 128 MiB, or an eighth of a
  // small disk.
  std::optional<std::uint64_t> disk_reserve;
};

// The embedded engine, for one process. open() creates the file and its folder.
std::unique_ptr<Store> make_sqlite_store(SqliteOptions options);
std::unique_ptr<transfer::Port> make_sqlite_port(std::filesystem::path path);

// Writes a consistent copy that only its owner can read, even while a server writes. Throws if the target
// exists, and leaves none behind if it fails.
void backup_sqlite(const std::filesystem::path& database, const std::filesystem::path& target);

}  // namespace weir

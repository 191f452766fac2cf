#pragma once

#include "store/store.hpp"
#include "store/transfer.hpp"

namespace weir {

struct PostgresOptions {
  std::string url;  // As libpq takes it.
  std::string schema = "weir";
  std::string listen_url;  // For the one connection that waits for notifications, if `url` is a pooler's.
  std::size_t connections = 6;       // The most at once, beside that one.
  Duration poll_interval = 100ms;    // How often to look for what no notification has told of.
  Duration timeout = 2s;             // How long PostgreSQL may be silent before it counts as down.
  std::size_t write_queue = 10'000;  // Writes that may wait; past it, only essential ones pass.
  // How many standbys must have a write before it is acknowledged. Nothing is all that could be promoted.
  std::optional<unsigned> wait_replicas;
  Duration wait_timeout = 1s;
  std::function<void(std::string_view)> log;  // Told when the server or a standby is lost or found.
};

inline bool is_postgres_url(std::string_view url) {
  return url.starts_with("postgres://") || url.starts_with("postgresql://");
}

// Throws std::runtime_error for a bad URL or schema; the message never holds the password. All of the store's
// I/O runs on the loop that calls open(). Once that has succeeded, await close() before destroying the store.
std::unique_ptr<Store> make_postgres_store(PostgresOptions options);
// It throws the same.
std::unique_ptr<transfer::Port> make_postgres_port(PostgresOptions options);

}  // namespace weir

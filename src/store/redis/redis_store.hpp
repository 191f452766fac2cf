#pragma once

#include "store/store.hpp"
#include "store/transfer.hpp"

namespace weir {

struct RedisOptions {
  std::string url;              // See docs/redis.md.
  std::string prefix = "weir";  // Of every key and channel.
  std::string ca_file, cert_file, key_file;
  std::string tls_name;  // Whom every server's certificate must name, in place of its host.
  std::string sentinel_user, sentinel_password;
  Duration timeout = 2s;             // How long Redis may be silent before it counts as down.
  std::size_t write_queue = 10'000;  // Writes that may wait for Redis; past it, only essential ones pass.
  // How many replicas must have a write before it is acknowledged. Nothing is all that could be promoted.
  std::optional<unsigned> wait_replicas;
  Duration wait_timeout = 1s;
  bool disposable = false;  // Whether to open on a master that would lose its data in a restart.
  std::function<void(std::string_view)> log;  // Told when a server is lost, found or full.
};

// Throws std::runtime_error for a bad URL, prefix or TLS file; the message never holds the password.
// All of the store's I/O runs on the loop that calls open(). Once that has succeeded, await close() before
// destroying the store.
std::unique_ptr<Store> make_redis_store(RedisOptions options);
// It throws the same.
std::unique_ptr<transfer::Port> make_redis_port(RedisOptions options);

}  // namespace weir

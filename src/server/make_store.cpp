#include "server/make_store.hpp"

#include "platform/log/log.hpp"
#include "server/config/secrets.hpp"
#include "store/postgres/postgres_store.hpp"
#include "store/redis/redis_store.hpp"
#include "store/sqlite/sqlite_store.hpp"

namespace weir {
namespace {

PostgresOptions postgres_options(const StoreSettings& settings) {
  if (!settings.ca_file.empty() || !settings.cert_file.empty() || !settings.tls_name.empty()) {
    throw std::runtime_error{
        "the TLS settings of `store` are for Redis; give sslmode, sslrootcert, sslcert and sslkey in the "
        "URL"};
  }
  return {.url = settings.url,
          .schema = settings.schema,
          .listen_url = settings.listen_url,
          .connections = static_cast<std::size_t>(settings.connections),
          .poll_interval = settings.poll_interval,
          .timeout = settings.timeout,
          .write_queue = static_cast<std::size_t>(settings.write_queue),
          .wait_replicas = std::optional<unsigned>{settings.wait_replicas},
          .wait_timeout = settings.wait_timeout,
          .log = [](std::string_view news) { log::warn("postgres", json::Writer{}.add("news", news)); }};
}

RedisOptions redis_options(const StoreSettings& settings) {
  return {.url = settings.url,
          .prefix = settings.prefix,
          .ca_file = settings.ca_file,
          .cert_file = settings.cert_file,
          .key_file = settings.key_file,
          .tls_name = settings.tls_name,
          .sentinel_user = settings.sentinel_user,
          .sentinel_password = settings.sentinel_password,
          .timeout = settings.timeout,
          .write_queue = static_cast<std::size_t>(settings.write_queue),
          .wait_replicas = std::optional<unsigned>{settings.wait_replicas},
          .wait_timeout = settings.wait_timeout,
          .disposable = settings.disposable,
          .log = [](std::string_view news) { log::warn("redis", json::Writer{}.add("news", news)); }};
}

}  // namespace

std::unique_ptr<Store> make_store(const StoreSettings& settings) {
  const auto write_queue = static_cast<std::size_t>(settings.write_queue);
  if (const auto path = config::sqlite_path(settings.url)) {
    return make_sqlite_store({.path = *path, .sync = settings.sync, .write_queue = write_queue});
  }
  if (is_postgres_url(settings.url)) return make_postgres_store(postgres_options(settings));
  return make_redis_store(redis_options(settings));
}

std::unique_ptr<transfer::Port> make_port(const StoreSettings& settings) {
  if (const auto path = config::sqlite_path(settings.url)) return make_sqlite_port(*path);
  if (is_postgres_url(settings.url)) return make_postgres_port(postgres_options(settings));
  return make_redis_port(redis_options(settings));
}

}  // namespace weir

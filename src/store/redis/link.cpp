#include "store/redis/link.hpp"

#include "platform/net/tls.hpp"

namespace weir::redis {

Setup::Setup(RedisOptions given)
    : options{std::move(given)},
      url{parse_url(options.url)},
      keys{options.prefix, url.database},
      backlog{options.write_queue} {
  if (url.tls) {
    tls = net::make_tls_context(
        {.ca = options.ca_file, .certificate = options.cert_file, .key = options.key_file});
  } else if (!options.ca_file.empty() || !options.cert_file.empty() || !options.tls_name.empty()) {
    throw std::runtime_error{"TLS settings are given for Redis, but its URL does not start with rediss"};
  }
}

Link::Link(Setup& setup, Listener given)
    : listener{std::move(given)},
      dialer{setup.url,
             setup.tls,
             setup.options.timeout,
             setup.options.tls_name,
             setup.options.sentinel_user,
             setup.options.sentinel_password},
      router{dialer, setup.keys, setup.options, setup.backlog},
      batcher{router, setup.keys, setup.backlog, dialer},
      adjustments{scripts().adjust, router, setup.backlog, dialer},
      finder{router, setup.keys, setup.backlog, dialer},
      subscriptions{dialer, router, setup.keys, listener,
                    [this](std::size_t partition) { hint_work(partition); }},
      format_watcher{router, setup.keys, setup.clock, setup.options, [this] {
                       if (listener.missed) listener.missed(std::nullopt);
                     }} {}

Task<> Link::start() {
  std::exception_ptr error;
  try {
    co_await start_parts();
    co_return;
  } catch (const Unavailable& unavailable) {
    error = unavailable.failure.lasting ? std::make_exception_ptr(std::runtime_error{unavailable.detail})
                                        : std::current_exception();
  } catch (...) {
    error = std::current_exception();
  }
  co_await stop();
  std::rethrow_exception(error);
}

Task<> Link::start_parts() {
  co_await router.start();
  co_await format_watcher.start(dialer.tasks);
  co_await subscriptions.start();
}

Task<> Link::stop() {
  format_watcher.stop();
  subscriptions.stop();
  router.stop();
  co_await dialer.tasks.join();
}

void Link::hint_work(std::size_t partition) {
  finder.hint(partition);
  if (listener.work_ready) listener.work_ready();
}

}  // namespace weir::redis

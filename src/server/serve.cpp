#include "server/serve.hpp"

#include <cstdio>

#include <fmt/format.h>
#include <sysexits.h>

#include "platform/base/version.hpp"
#include "platform/log/log.hpp"
#include "platform/process/signals.hpp"
#include "platform/runtime/system_loop.hpp"
#include "server/certificate_watch.hpp"
#include "server/config/compare.hpp"
#include "server/config/secrets.hpp"
#include "server/make_store.hpp"
#include "server/replica.hpp"

namespace weir {
namespace {

// Leaves time for the log to be written within `drain.timeout`.
constexpr Duration exit_margin = 100ms;

// All that was acknowledged is in the store, so nothing needs unwinding, and other loops may still be
// running.
[[noreturn]] void exit_now(int code) {
  log::flush();
  std::_Exit(code);
}

void exit_for_store(std::string_view cause) {
  log::error("the store cannot be used", json::Writer{}.add("cause", cause));
  exit_now(EX_CONFIG);
}

Settings load_settings(const config::Sources& sources) {
  config::Loaded loaded = config::load(sources);
  config::provide_secrets(loaded);
  log::start({loaded.settings.log.level, loaded.settings.log.format});
  for (const std::string& warning : loaded.warnings) log::warn(warning);
  return std::move(loaded.settings);
}

Task<> reload(const config::Sources& sources, LiveSettings& live, CertificateWatch& certificate) {
  try {
    auto [settings, changed, need_restart] = config::reload(*live.get(), load_settings(sources));
    live.replace(std::move(settings));
    log::info("settings reloaded", json::Writer{}.add("changed", changed));
    if (!need_restart.empty())
      log::warn("some changes need a restart", json::Writer{}.add("settings", need_restart));
  } catch (const std::exception& error) {
    log::error("settings not reloaded; the old ones stay", json::Writer{}.add("cause", error.what()));
  }
  certificate.renew_now();
  co_return;
}

// Platforms set these variables for every program, so one that Weir cannot follow must not keep it down.
Task<> start_tracing(Replica& replica) try {
  if (auto options = otlp::read_options(config::process_environment()))
    co_await replica.export_traces(std::move(*options));
} catch (const std::invalid_argument& error) {
  log::error("traces are not exported", json::Writer{}.add("cause", error.what()));
}

Task<> drain_and_exit(Replica& replica) {
  co_await replica.drain();
  log::info("drained");
  exit_now(0);
}

Task<> exit_after(Duration timeout) {
  co_await sleep_for(timeout - exit_margin);
  log::warn("drain.timeout has passed; what is still open is cut");
  exit_now(0);
}

Task<> run_replica(Replica& replica, const config::Sources& sources) {
  net::OsSignals signals{Loop::current()};
  co_await start_tracing(replica);
  co_await replica.start(exit_for_store);
  log::info("started", json::Writer{}.add("version", version).add("address", replica.address()));
  const bool has_tls = replica.settings().get()->tls.certificate != nullptr;
  fmt::print("weir listening on {}://{}\n", has_tls ? "https" : "http", replica.address());
  std::fflush(stdout);

  // Reading files may block, so it has a thread of its own, and not even the next signal waits for it.
  const auto reloader = start_loop("weir-reload");
  CertificateWatch certificate{replica.settings()};
  TaskGroup reloads;
  if (has_tls) reloads.start(run_on(*reloader, certificate.run()));

  TaskGroup exits;  // Whichever of its tasks ends first ends the process.
  bool draining = false;
  while (const auto signal = co_await signals.next()) {
    if (signal == SIGHUP) {
      reloads.start(run_on(*reloader, reload(sources, replica.settings(), certificate)));
    } else if (std::exchange(draining, true)) {
      log::warn("stopping at once");
      exit_now(128 + *signal);
    } else {
      log::info("draining");
      exits.start(exit_after(replica.settings().get()->drain.timeout));
      exits.start(drain_and_exit(replica));
    }
  }
}

}  // namespace

void serve(const config::Sources& sources, bool standby) {
  // A write past a file-size limit is then an error that the store reports, and not the end of the process.
  std::signal(SIGXFSZ, SIG_IGN);
  SystemLoop home;
  const Loop::Scope scope{home};
  Settings settings = load_settings(sources);
  load_first_certificate(settings.tls);
  auto store = make_store(settings.store);
  auto file_store = make_file_store(settings.files);
  Replica replica{home, std::move(settings), std::move(store), std::move(file_store)};
  if (standby) {
    if (config::sqlite_path(replica.settings().get()->store.url))
      throw invalid(
          "--standby needs a PostgreSQL or Redis store: on SQLite there is no other replica to stand by for");
    replica.stand_by();
  }
  home.run(run_replica(replica, sources));
  exit_now(0);
}

}  // namespace weir

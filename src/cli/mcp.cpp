#include <cstdio>
#include <memory>

#include "cli/bridge_flags.hpp"
#include "cli/commands.hpp"
#include "cli/scratch_folder.hpp"
#include "cli/terminal.hpp"
#include "platform/log/log.hpp"
#include "platform/process/signals.hpp"
#include "platform/runtime/system_loop.hpp"
#include "server/config/loader.hpp"
#include "server/make_store.hpp"
#include "server/replica.hpp"
#include "worker/bridge/host_link.hpp"

namespace weir::cli {
namespace {

// More than one, for a legacy server that exits when it is asked which era it is of.
constexpr int tries_to_start = 3;
constexpr Duration offering_wait = 1min;

struct McpArguments {
  BridgeFlags bridge;
  std::optional<std::string> definition;
  std::int64_t concurrency = 1000;
  std::vector<std::string> sets, command;
};

// A replica for one user, which nobody else can use and which keeps nothing once it has gone.
Settings private_settings(const McpArguments& arguments, const std::filesystem::path& folder) {
  config::Sources sources{.environment = config::process_environment()};
  // Its one user may do all that they could do without Weir.
  for (const char* fitting :
       {"store.sync=false", "server.threads=1", "mcp.session_ttl=365d", "limits.requests_per_user=off",
        "limits.running_jobs_per_user=off", "limits.pending_jobs_per_user=off",
        "limits.mcp_calls_per_user=off", "limits.job_bytes_per_second=off",
        "limits.job_events_per_second=off", "limits.input_bytes=100MiB", "limits.event_bytes=100MiB",
        "limits.request_bytes=128MiB", "limits.json_depth=512"}) {
    sources.sets.push_back({fitting, "weir mcp"});
  }
  for (const std::string& assignment : arguments.sets) sources.sets.push_back({assignment});
  for (const std::string& fixed :
       {"store.url=sqlite:" + (folder / "weir.db").string(), "auth.admin_key=" + random_token(43),
        "auth.token_secret=" + random_token(43), std::string{"server.listen=127.0.0.1:0"}}) {
    sources.sets.push_back({fixed, "weir mcp"});
  }
  return config::load(sources).settings;
}

Task<> close_on_signal(net::OsSignals& signals, bridge::HostLink& host, bridge::Bridge& bridge) {
  if (!co_await signals.next()) co_return;
  host.close();
  bridge.pool().close();
}

Task<> serve_host(bridge::HostLink& host, bridge::Bridge& bridge) {
  if (co_await bridge.wait_until_offered(steady_now() + offering_wait)) co_await host.run(bridge.pool());
  bridge.worker().leave();
}

Task<> wrap_for_host(bridge::HostLink& host, bridge::Bridge& bridge, TaskGroup& tasks) {
  co_await bridge.start(tries_to_start);
  tasks.start(serve_host(host, bridge));
  co_await bridge.work(std::mem_fn(&worker::Worker::run));
}

Task<int> run_alone(Replica& replica, bridge::Bridge::Options options) {
  co_await replica.start([](std::string_view cause) {
    log::error("the store cannot be used", json::Writer{}.add("cause", cause));
  });
  const client::Endpoint endpoint{"http://" + replica.address(),
                                  replica.settings().get()->auth.admin_key.front()};
  bridge::HostLink host{bridge::http_transport(endpoint.url + "/mcp?user=local",
                                               {{"Authorization", "Bearer " + endpoint.key}},
                                               [](const std::string&) {})};

  // The server is told who the host is and what it can do, so it offers what it would without Weir.
  options.host = co_await host.profile();
  if (!options.host) co_return exit_ok;
  options.on_stray = std::bind_front(&bridge::HostLink::pass_stray, &host);
  bridge::Bridge bridge{endpoint, std::move(options)};

  net::OsSignals signals{Loop::current()};
  TaskGroup tasks;
  tasks.start(close_on_signal(signals, host, bridge));
  std::string failure;
  try {
    co_await wrap_for_host(host, bridge, tasks);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  if (!failure.empty()) co_await host.refuse(failure);
  co_await bridge.stop();
  signals.close();
  co_await tasks.join();
  if (failure.empty()) co_return exit_ok;
  log::flush();
  std::fputs(("weir: " + printable(failure) + '\n').c_str(), stderr);
  co_return exit_unreachable;
}

int wrap_on_stdio(const McpArguments& arguments) {
  bridge::Bridge::Options options = arguments.bridge.options(arguments.command, arguments.definition);
  options.sharing = bridge::Sharing::sole_user;
  options.passes_roots = true;
  options.worker = {
      .concurrency = static_cast<std::size_t>(arguments.concurrency), .name = "local", .grace = 0s};
  std::signal(SIGPIPE, SIG_IGN);

  std::optional<ScratchFolder> folder{"weir-mcp"};
  Settings settings = private_settings(arguments, folder->path());
  log::start({settings.log.level, settings.log.format});
  SystemLoop loop;
  const Loop::Scope scope{loop};
  auto store = make_store(settings.store);
  auto file_store = make_file_store(settings.files);
  Replica replica{loop, std::move(settings), std::move(store), std::move(file_store)};
  const int code = loop.run(run_alone(replica, std::move(options)));
  // Its jobs end with it, so there is nothing to drain.
  folder.reset();
  log::flush();
  std::_Exit(code);
}

}  // namespace

Command mcp_command() {
  const auto arguments = std::make_shared<McpArguments>();
  Command command{
      .name = "mcp",
      .summary = "Wrap an MCP server in one process, and speak MCP on stdio",
      .options = {{.name = "--concurrency",
                   .value = "N",
                   .help = "Calls to run at once (default 1000)",
                   .into = &arguments->concurrency,
                   .min = 1,
                   .max = 1000},
                  {"--definition", "FILE", "JSON with fields for every tool's type", &arguments->definition},
                  {"--set", "KEY=VALUE", "One setting; may be given many times", &arguments->sets}},
      .trailing =
          Option{.name = "COMMAND", .help = "The MCP server, and its arguments", .into = &arguments->command},
      .footer = "In a host's configuration, put `weir mcp --` before the server's own command.",
      .run = [arguments] { return wrap_on_stdio(*arguments); }};
  arguments->bridge.add_to(command);
  return command;
}

}  // namespace weir::cli

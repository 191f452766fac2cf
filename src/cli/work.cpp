#include <algorithm>
#include <array>
#include <memory>

#include <fmt/core.h>
#include <unistd.h>

#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/input.hpp"
#include "core/job_type.hpp"
#include "telemetry/log.hpp"
#include "worker/command_rules.hpp"
#include "worker/command_runner.hpp"
#include "worker/worker.hpp"

namespace weir::cli {
namespace {

struct WorkArguments {
  std::string type, name;
  std::optional<std::string> definition;
  bool is_public = false;
  std::int64_t concurrency = 1;
  Duration grace = worker::Worker::Options{}.grace;
  Duration kill_after = worker::CommandOptions{}.kill_after;
  std::vector<std::string> command;
};

struct TypeDeclaration {
  std::string name, definition;
  bool is_public = false;
  bool replaces = false;  // What is declared already. Only at the start: it may be changed on purpose later.

  Task<> declare(client::Client& client) {
    if (replaces) {
      co_await client.put_type(name, definition);
      replaces = false;
    } else if (!co_await client.put_type_if_new(name, definition) && is_public) {
      log::info("the type is declared already, and keeps its own `public`", json::Writer{}.add("type", name));
    }
  }
};

TypeDeclaration declaration_for(const WorkArguments& arguments) {
  const std::string given = arguments.definition ? read_json_file(*arguments.definition) : "{}";
  (void)parse_job_type(arguments.type, given);  // A mistake is told at once, even if Weir is down.

  json::Writer definition;
  const json::Object fields{given, "the definition"};
  for (const auto& [name, value] : fields.members()) {
    if (name != "public" || !arguments.is_public) definition.add(name, json::Raw{value});
  }
  if (arguments.is_public) definition.add("public", true);
  return {arguments.type, definition.finish(), arguments.is_public, arguments.definition.has_value()};
}

std::string host_and_process() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}", host.data(), ::getpid());
}

int work(const WorkArguments& arguments) {
  TypeDeclaration type = declaration_for(arguments);
  // Otherwise a typing mistake would fail every job in the queue.
  if (!net::can_run(arguments.command.front())) {
    throw Failure{exit_usage, fmt::format("cannot run `{}`: no such program, or it is not executable",
                                          arguments.command.front())};
  }
  const worker::CommandOptions command{arguments.command, worker::inheritable_environment(environ),
                                       arguments.kill_after};
  Loop loop;
  worker::Worker worker{
      client::endpoint_from_environment(),
      {.types = {arguments.type},
       .concurrency = static_cast<std::size_t>(arguments.concurrency),
       .name = arguments.name.empty() ? host_and_process() : arguments.name,
       .grace = arguments.grace,
       .declare_types = [&](client::Client& client) { return type.declare(client); },
       .handler = [&](worker::Reporter& reporter) { return worker::run_command(command, reporter); }}};
  loop.run(worker::run_until_signaled(worker));
  log::flush();
  return exit_ok;
}

}  // namespace

Command work_command() {
  const auto arguments = std::make_shared<WorkArguments>();
  return {
      .name = "work",
      .summary = "Run each job of a type as a process",
      .options = {{.name = "TYPE", .help = "The type of job", .into = &arguments->type, .required = true},
                  {.name = "--concurrency",
                   .value = "N",
                   .help = "Jobs to run at once (default 1)",
                   .into = &arguments->concurrency,
                   .min = 1,
                   .max = 1000},
                  {"--public", "", "Declare the type as one that user tokens may submit",
                   &arguments->is_public},
                  {"--definition", "FILE", "Declare the type from JSON, replacing what is there",
                   &arguments->definition},
                  {"--name", "NAME", "This worker's name (default HOST:PID)", &arguments->name},
                  {"--grace", "DURATION", "Time for jobs to finish after SIGTERM (default 20s)",
                   &arguments->grace},
                  {"--kill-after", "DURATION", "Time from a command's SIGTERM to its SIGKILL (default 5s)",
                   &arguments->kill_after}},
      .trailing = Option{.name = "COMMAND",
                         .help = "The program to run, and its arguments",
                         .into = &arguments->command,
                         .required = true},
      .footer =
          "The command reads the job's input on stdin. A line of stdout that is an event, such as\n"
          "{\"type\":\"job.completed\",\"data\":42}, is that event; other lines are logs, and text that a\n"
          "carriage return overwrites is progress. Exit 0 completes the job, 75 asks for a retry,\n"
          "and anything else fails it.",
      .run = [arguments] { return work(*arguments); }};
}

}  // namespace weir::cli

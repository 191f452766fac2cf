#include "clients/workers.hpp"

#include "clients/job_handler.hpp"
#include "worker/worker.hpp"

namespace weir::simulator {
namespace {

Task<> declare_types(const Scenario& scenario, client::Client& client) {
  for (const auto& [type, definition] : scenario.definitions)
    co_await client.put_type_if_new(type, definition);
}

worker::Worker::Options options_of(Context& context, const std::string& name) {
  const bool is_outdated = context.phase <= Phase::troubled && context.dice.chance(0.3);
  const auto versions = is_outdated ? std::vector<std::int64_t>{1} : std::vector<std::int64_t>{1, 2};
  worker::Worker::Options options{
      .versions = versions,
      .concurrency = static_cast<std::size_t>(context.dice.between(2, 5)),
      .name = name,
      .grace = context.dice.one_of({0ms, 500ms, 3000ms}),
      .declare_types = std::bind_front(declare_types, std::cref(context.scenario)),
      .handler = std::bind_front(handle_job, std::ref(context), versions)};
  for (const auto& [type, definition] : context.scenario.definitions) {
    if (type != "direct") options.types.push_back(type);
  }
  return options;
}

}  // namespace

struct Workers::Process {
  Process(Context& context, std::string process_name)
      : name{std::move(process_name)},
        host{context.add_host(name)},
        loop{host.start_loop("worker")},
        worker{{fleet_url, admin_key}, options_of(context, name)} {}

  std::string name;
  SimulatedHost& host;
  std::unique_ptr<Loop> loop;
  worker::Worker worker;

  Task<> run() {
    try {
      co_await worker.run();
    } catch (const Problem& problem) {
      require(false, property::recovery, "{} gave up: {}", name, problem.detail);
    }
    host.kill();
  }
  void leave() {
    loop->post([this] { worker.leave(); });
  }
};

Workers::Workers(Context& context) : context_{context} {}
Workers::~Workers() = default;

void Workers::start() {
  for (std::int64_t count = 0; count < context_.scenario.workers; ++count) add();
}

void Workers::add() {
  Process& process = processes_.emplace_back(context_, fmt::format("worker-{}", processes_.size() + 1));
  context_.timeline.note(process.name, "starts");
  working_.push_back(&process);
  const Loop::Scope scope{*process.loop};
  context_.tasks.start(process.run());
}

void Workers::replace(Process& process) {
  std::erase(working_, &process);
  context_.after(context_.dice.between(10ms, 2s), [this] { add(); });
}

void Workers::repeat(Fault fault, Duration usual_gap, std::function<void(Process&)> strike) {
  context_.repeat(fault, usual_gap, [this, fault, strike = std::move(strike)] {
    if (working_.empty()) return;
    Process& process = *context_.dice.one_of(working_);
    if (process.host.is_frozen()) return;
    context_.count(fault, process.name);
    strike(process);
  });
}

void Workers::start_faults() {
  const auto span = [this] { return context_.dice.between(50ms, 7s); };
  repeat(Fault::worker_crash, 8s, [this](Process& process) {
    context_.crash(process.host);
    replace(process);
  });
  repeat(Fault::worker_drain, 8s, [this](Process& process) {
    process.leave();
    replace(process);
  });
  repeat(Fault::worker_freeze, 10s, [span](Process& process) { process.host.freeze(span()); });
  repeat(Fault::worker_suspend, 10s, [span](Process& process) { process.host.suspend(span()); });
}

void Workers::ask_all_to_leave() {
  for (Process* process : std::exchange(working_, {})) process->leave();
}

std::vector<std::string> Workers::names() const {
  std::vector<std::string> names;
  names.reserve(working_.size());
  for (const Process* process : working_) names.push_back(process->name);
  return names;
}

std::size_t Workers::running() const {
  std::size_t count = 0;
  for (const Process& process : processes_) count += process.host.is_dead() ? 0 : 1;
  return count;
}

}  // namespace weir::simulator

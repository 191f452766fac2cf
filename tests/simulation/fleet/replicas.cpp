#include "fleet/replicas.hpp"

#include "fleet/store_link.hpp"
#include "server/config/loader.hpp"
#include "server/replica.hpp"

namespace weir::simulator {
namespace {

Settings settings_of(const Context& context, const std::string& name) {
  const Scenario& scenario = context.scenario;
  config::Sources sources{.sets = {{"server.listen=" + name + ":80"}, {"fleet.name=" + name}}};
  for (const std::string& assignment : scenario.settings) sources.sets.push_back({assignment});
  if (scenario.owner_bytes && context.phase <= Phase::troubled)
    sources.sets.push_back({fmt::format("limits.owner_bytes={}", *scenario.owner_bytes)});
  Settings settings = config::load(sources).settings;
  settings.webhooks.push_back(
      {.url = fmt::format("http://{}/", webhook_address), .secret = "whsec_c2ltdWxhdGVk"});
  return settings;
}

}  // namespace

struct Replicas::Process {
  Process(Context& context, const std::string& name)
      : host{context.add_host(name)}, loop{host.start_loop("replica")}, store_client{name, host, *loop} {}

  SimulatedHost& host;
  std::unique_ptr<Loop> loop;
  StoreClient store_client;
  std::optional<Replica> replica;
  bool has_started = false, is_draining = false;

  Task<> start(const Scenario& scenario) {
    if (scenario.exports_traces) {
      co_await replica->export_traces({.url = fmt::format("http://{}/v1/traces", collector_address),
                                       .protocol = otlp::Protocol::json,
                                       .timeout = 2s});
    }
    co_await replica->start(
        [](std::string_view cause) { require(false, property::recovery, "a replica gave up: {}", cause); });
    has_started = true;
  }
};

Replicas::Replicas(Context& context, StoreServer& store, FileServer& files)
    : context_{context}, store_{store}, files_{files} {}
Replicas::~Replicas() = default;

void Replicas::start() {
  for (std::int64_t count = 0; count < context_.scenario.replicas; ++count) add();
}

void Replicas::add() {
  const std::string name = fmt::format("replica-{}", processes_.size() + 1);
  Process& process = processes_.emplace_back(context_, name);
  process.store_client.crash = [this, &process] { crash(process); };
  context_.timeline.note(name, "starts");
  serving_.push_back(&process);
  const Loop::Scope scope{*process.loop};
  process.replica.emplace(*process.loop, settings_of(context_, name),
                          link_to_store(context_, store_, process.store_client), files_.connect(name));
  context_.tasks.start(process.start(context_.scenario));

  std::vector<std::string> addresses;
  for (const Process& each : processes_) {
    if (!each.host.is_dead()) addresses.push_back(each.store_client.name + ":80");
  }
  context_.simulation.network()->balance("fleet:80", std::move(addresses));
}

void Replicas::replace(Process& process) {
  if (std::erase(serving_, &process) == 0) return;
  const Loop::Scope scope{*context_.loop};
  context_.after(context_.dice.between(10ms, 2s), [this] { add(); });
}

void Replicas::crash(Process& process) {
  if (std::exchange(process.is_draining, false)) --draining_;
  context_.crash(process.host);
  replace(process);
}

Task<> Replicas::drain(Process& process) {
  process.is_draining = true;
  ++draining_;
  while (!process.has_started) co_await sleep_for(100ms);
  co_await run_on(*process.loop, process.replica->drain());
  context_.timeline.note(process.store_client.name, "has drained");
  if (std::exchange(process.is_draining, false)) --draining_;
  process.host.kill();
}

void Replicas::repeat(Fault fault, Duration usual_gap, std::function<void(Process&)> strike) {
  context_.repeat(fault, usual_gap, [this, fault, strike = std::move(strike)] {
    if (serving_.empty()) return;
    Process& process = *context_.dice.one_of(serving_);
    context_.count(fault, process.store_client.name);
    strike(process);
  });
}

void Replicas::start_faults() {
  const auto span = [this] { return context_.dice.between(50ms, 6s); };
  repeat(Fault::replica_crash, 6s, [this](Process& process) { crash(process); });
  repeat(Fault::replica_freeze, 10s, [span](Process& process) {
    if (!process.host.is_frozen()) process.host.freeze(span());
  });
  repeat(Fault::replica_suspend, 15s, [span](Process& process) {
    if (!process.host.is_frozen()) process.host.suspend(span());
  });
  repeat(Fault::replica_drain, 8s, [this](Process& process) {
    replace(process);
    context_.tasks.start(drain(process));
  });
  repeat(Fault::replica_memory_short, 12s, [this, span](Process& process) {
    process.host.set_memory_in_use(context_.scenario.memory_limit / 100 * context_.dice.one_of({85, 95}));
    context_.after(span(), [&process] { process.host.set_memory_in_use(0); });
  });
  repeat(Fault::store_cut_off, 10s, [this, span](Process& process) {
    process.store_client.cut_off_until = context_.simulation.elapsed() + span();
  });
  repeat(Fault::clock_leap, 5s,
         [this](Process& process) { process.host.step_wall_clock(context_.dice.between(-30s, 30s)); });
}

void Replicas::reload_settings() {
  for (Process* process : serving_)
    process->replica->settings().replace(settings_of(context_, process->store_client.name));
}

void Replicas::begin_drain_of_all() {
  for (Process* process : std::exchange(serving_, {})) context_.tasks.start(drain(*process));
}

std::vector<std::string> Replicas::urls() const {
  std::vector<std::string> urls;
  urls.reserve(serving_.size());
  for (const Process* process : serving_) urls.push_back("http://" + process->store_client.name);
  return urls;
}

void Replicas::set_memory_short(bool is_short) {
  for (Process* process : serving_)
    process->host.set_memory_in_use(is_short ? context_.scenario.memory_limit : 0);
}

}  // namespace weir::simulator

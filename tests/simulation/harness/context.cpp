#include "harness/context.hpp"

namespace weir::simulator {
namespace {

Task<> call_after(Duration delay, std::function<void()> action) {
  co_await sleep_for(delay);
  action();
}

Task<> call_while_troubled(Context& context, Duration mean_gap, std::function<void()> strike) {
  while (true) {
    co_await sleep_for(context.dice.between(1ms, 2 * mean_gap));
    if (context.phase != Phase::troubled) co_return;
    strike();
  }
}

}  // namespace

Context::Context(std::uint64_t seed, Tally& tally, bool shows_timeline)
    : simulation{seed},
      dice{~seed},
      tally{tally},
      timeline{simulation, shows_timeline},
      ledger{scenario.rules, [this] { return simulation.elapsed(); },
             [this](const model::Event& event) {
               ++this->tally.events;
               if (event.type == "job.queued") ++this->tally.jobs;
               timeline.note("stored", "{} {} {} {} {:.100}", event.user, event.id, event.job, event.type,
                             event.data);
             }} {}

bool Context::strikes(Fault fault, double usual_chance, std::string_view victim) {
  const double chance = usual_chance * faults.intensity(fault);
  if (phase != Phase::troubled || chance == 0 || !dice.chance(chance)) return false;
  count(fault, victim);
  return true;
}

void Context::count(Fault fault, std::string_view victim) {
  ++tally.faults.at(static_cast<std::size_t>(fault));
  timeline.note("FAULT", "{}: {}", fault_names[fault], victim);
}

void Context::repeat(Fault fault, Duration usual_gap, std::function<void()> strike) {
  if (faults.intensity(fault) == 0) return;
  const auto mean_gap = std::chrono::floor<Duration>(usual_gap / faults.intensity(fault));
  tasks.start(call_while_troubled(*this, mean_gap, std::move(strike)));
}

void Context::after(Duration delay, std::function<void()> action) {
  tasks.start(call_after(delay, std::move(action)));
}

SimulatedHost& Context::add_host(std::string_view name) {
  if (faults.intensity(Fault::clock_skew) == 0) return hosts_.emplace_back(simulation);
  count(Fault::clock_skew, name);
  constexpr double part_per_million = 1e-6;
  SimulatedHost& host =
      hosts_.emplace_back(simulation, static_cast<double>(dice.between(-2000, 2000)) * part_per_million);
  host.step_wall_clock(dice.between(-20s, 20s));
  return host;
}

void Context::crash(SimulatedHost& host) {
  host.kill();
  simulation.network()->remove_servers_of(host);
  const bool lost_power = dice.chance(0.3);
  for (const auto& connection : simulation.network()->open_connections()) {
    if (connection->server_world != &host && connection->client_world != &host) continue;
    if (lost_power) connection->set_stalled(true);
    connection->cut();
  }
}

}  // namespace weir::simulator

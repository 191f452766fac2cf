#include "fleet.hpp"

#include "platform/log/log.hpp"
#include "server/config/loader.hpp"

namespace weir::simulated {

// NOLINTNEXTLINE(bugprone-exception-escape): a drain that never ends is to stop the tests.
Fleet::~Fleet() {
  database.set_reachable(true);
  tampering.before_call = nullptr;
  for (const auto& [name, member] : members_) begin_drain(name);
  finish();
}

Api Fleet::start(const std::string& name, const Texts& settings) {
  return start_on(database.connect(), name, settings);
}

Api Fleet::start_remote(const std::string& name, const Texts& settings) {
  return start_on(make_remote(database.connect(), name, tampering), name, settings);
}

Api Fleet::start_on(std::unique_ptr<Store> store, const std::string& name, const Texts& settings) {
  log::start({.level = log::Level::error});
  config::Sources sources;
  for (const std::string& assignment :
       Texts{"server.listen=" + name + ":80", "server.threads=1", "fleet.name=" + name,
             "store.url=redis://unused", "auth.admin_key=" + std::string{admin_key},
             "auth.token_secret=" + std::string(32, 's'), "drain.delay=1s"}) {
    sources.sets.push_back({assignment});
  }
  for (const std::string& assignment : settings) sources.sets.push_back({assignment});

  Settings loaded = config::load(sources).settings;
  loaded.webhooks = webhooks;

  Member& member = members_[name];
  member.loop = simulation.start_loop("replica");
  {
    const Loop::Scope scope{*member.loop};
    member.replica.emplace(*member.loop, std::move(loaded), std::move(store), connect(files));
  }
  simulation.run(*member.loop, member.replica->start([](std::string_view cause) { ADD_FAILURE() << cause; }));

  Texts addresses;
  for (const auto& [each, ignored] : members_) addresses.push_back(each + ":80");
  simulation.network()->balance("fleet:80", std::move(addresses));
  return {simulation, "http://" + name};
}

void Fleet::begin_drain(const std::string& name) {
  Member& member = members_.at(name);
  if (member.replica && !std::exchange(member.is_leaving, true))
    begin(run_on(*member.loop, member.replica->drain()));
}

}  // namespace weir::simulated

#include "server/fleet/roster.hpp"

#include <algorithm>

#include "platform/base/version.hpp"
#include "platform/log/log.hpp"
#include "platform/runtime/world.hpp"
#include "server/config/compare.hpp"

namespace weir {
namespace {

// Each replica reads every heartbeat at every beat, so the long list of settings has a presence set of its
// own.
constexpr const char* settings_presence_set = "settings";

std::vector<Heartbeat> read_heartbeats(const std::vector<Document>& members) {
  std::vector<Heartbeat> heartbeats;
  heartbeats.reserve(members.size());
  for (const Document& member : members) heartbeats.push_back(read_heartbeat(member.value));
  return heartbeats;
}

}  // namespace

Roster::Roster(Store& store, const LiveSettings& settings)
    : store_{store}, settings_{settings}, id_{random_token(12)} {}

Task<std::optional<std::vector<Heartbeat>>> Roster::beat(Heartbeat heartbeat) try {
  co_await post_settings(store_.now());
  if (left_) co_return std::nullopt;
  const Time now = store_.now();
  const FleetSettings fleet = settings_.get()->fleet;
  if (!started_at_) started_at_ = now;
  heartbeat.id = id_;
  heartbeat.name = fleet.name;
  heartbeat.version = version;
  heartbeat.fingerprint = fingerprint_;
  heartbeat.started_at = *started_at_;
  heartbeat.beat_at = now;

  const Time expires = now + std::max(fleet.lease, scaling::StandbyPolicy{}.cover_loss);
  auto heartbeats = read_heartbeats(co_await store_.presence(
      roster_presence_set, Document{id_, write_heartbeat(heartbeat).finish(), expires}, now));
  const std::scoped_lock lock{mutex_};
  last_seen_ = alive_among(heartbeats);
  co_return heartbeats;
} catch (const Problem& problem) {
  log::debug("a beat was not stored", json::Writer{}.add("cause", problem.detail));
  settings_due_ = {};  // The store may come back empty.
  co_return std::nullopt;
}

Task<> Roster::post_settings(Time now) {
  if (auto settings = settings_.get(); settings != fingerprinted_) {
    json::Writer member;
    for (const auto& [key, print] : config::fingerprints(*settings)) member.add(key, print);
    settings_json_ = member.finish();
    fingerprint_ = config::fingerprint(*settings);
    fingerprinted_ = std::move(settings);
    settings_due_ = {};
  }
  if (steady_now() < settings_due_) co_return;
  const Duration lease = fingerprinted_->fleet.lease;
  settings_due_ = steady_now() + lease / 2;
  co_await store_.presence(settings_presence_set, Document{fingerprint_, settings_json_, now + 2 * lease},
                           now);
}

Task<> Roster::leave() try {
  left_ = true;
  co_await store_.presence(roster_presence_set, Document{id_, "", store_.now()}, store_.now());
} catch (const Problem& problem) {
  log::warn("the roster will list this replica until its lease ends",
            json::Writer{}.add("cause", problem.detail));
}

std::vector<Heartbeat> Roster::last_seen() const {
  const std::scoped_lock lock{mutex_};
  return last_seen_;
}

Task<std::vector<Heartbeat>> Roster::live() {
  co_return alive_among(
      read_heartbeats(co_await store_.presence(roster_presence_set, std::nullopt, store_.now())));
}

Task<std::set<std::string>> Roster::live_ids() {
  std::set<std::string> ids;
  for (Heartbeat& heartbeat : co_await live()) ids.insert(std::move(heartbeat.id));
  co_return ids;
}

Task<SettingsByFingerprint> Roster::settings_in_use() {
  SettingsByFingerprint sets;
  for (const Document& member : co_await store_.presence(settings_presence_set, std::nullopt, store_.now())) {
    const json::Object prints{member.value, "a replica's settings"};
    for (const auto& [key, print] : prints.members()) sets[member.key][key] = json::unquote(print);
  }
  co_return sets;
}

std::vector<Heartbeat> Roster::alive_among(std::vector<Heartbeat> heartbeats) const {
  const Time oldest = store_.now() - settings_.get()->fleet.lease;
  std::erase_if(heartbeats, [&](const Heartbeat& heartbeat) { return heartbeat.beat_at <= oldest; });
  return heartbeats;
}

}  // namespace weir

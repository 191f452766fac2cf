#include "fleet/roster.hpp"

#include "base/crypto.hpp"
#include "net/loop.hpp"
#include "telemetry/log.hpp"

namespace weir {
namespace {

constexpr const char* roster_board = "replicas";

}  // namespace

Roster::Roster(Store& store, const LiveSettings& settings)
    : store_{store}, settings_{settings}, id_{random_token(12)} {}

Task<> Roster::beat(std::string card) {
  const Time now = store_.now();
  try {
    co_await store_.post(roster_board, Document{id_, std::move(card), now + settings_.get()->fleet.lease},
                         now);
  } catch (const Problem& problem) {
    log::debug("a beat was not stored", json::Writer{}.add("cause", problem.detail));
  }
}

Task<> Roster::run(std::function<std::string()> describe) {
  while (!left_) {
    co_await beat(describe());
    co_await sleep_for(settings_.get()->fleet.beat);
  }
}

Task<> Roster::leave() {
  left_ = true;
  return beat("");
}

Task<std::vector<Document>> Roster::cards() { return store_.post(roster_board, std::nullopt, store_.now()); }

Task<std::set<std::string>> Roster::live_ids() {
  std::set<std::string> ids;
  for (Document& card : co_await cards()) ids.insert(std::move(card.key));
  co_return ids;
}

}  // namespace weir

#pragma once

#include <functional>
#include <set>

#include "config/live_settings.hpp"
#include "store/store.hpp"

namespace weir {

// The replicas that are alive. Each posts its card every `fleet.beat`, and the card lasts `fleet.lease`.
class Roster {
 public:
  Roster(Store& store, const LiveSettings& settings);

  // Random, and new at each start.
  [[nodiscard]] const std::string& id() const { return id_; }

  Task<> beat(std::string card);
  // Beats until leave().
  Task<> run(std::function<std::string()> describe);
  Task<> leave();

  // These ask the store, and any loop may call them.
  Task<std::vector<Document>> cards();
  Task<std::set<std::string>> live_ids();

 private:
  Store& store_;
  const LiveSettings& settings_;
  std::string id_;
  bool left_ = false;
};

}  // namespace weir

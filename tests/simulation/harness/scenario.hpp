#pragma once

#include "model/history.hpp"
#include "platform/simulation/dice.hpp"

namespace weir::simulator {

inline constexpr const char *fleet_url = "http://fleet", *webhook_address = "hooks:80",
                            *collector_address = "collector:80", *admin_key = "the-simulation's-admin-key";
// It alone has an input schema, and gets a second version.
inline constexpr const char* changing_type = "plain";

// The size of a seed's fleet, its settings and its types, both as Weir is told them and as the model is.
struct Scenario {
  explicit Scenario(Dice& dice);

  std::int64_t replicas, workers;
  Duration lease, submit_gap;
  // It is also how long Weir leaves a file alone for a write that is on its way, so it outlasts any fault.
  Duration upload_ttl = 12s;
  bool exports_traces;
  std::int64_t streams_per_user = 4, stream_buffer, memory_limit = 1 << 30;
  // It holds only while the faults last, since a job that fills its share alone waits until it is raised.
  std::optional<std::int64_t> owner_bytes;
  std::vector<std::string> settings;               // Each is KEY=VALUE.
  std::map<std::string, std::string> definitions;  // By type.
  model::Rules rules;

 private:
  void choose_limits(Dice& dice);
  void choose_types(Dice& dice);
};

}  // namespace weir::simulator

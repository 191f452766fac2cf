#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/base/json.hpp"
#include "rules/scaling/standby.hpp"

namespace weir {

// The store's presence set of heartbeats.
inline constexpr const char* roster_presence_set = "replicas";

// What a replica tells the others of itself at each beat. Phase and level are text, so that replicas of
// different versions can read each other's heartbeats.
struct Heartbeat {
  std::string id, name, version;
  std::string fingerprint;  // Of its settings.
  std::string phase;
  bool ready = false;
  bool standby = false;  // It belongs to the warm pool, whether or not it has stepped in.
  std::string level, cause;
  std::int64_t streams = 0, stream_limit = 0;  // A limit of 0 is none.
  double requests_per_second = 0;
  double utilisation = 0;  // Of the cores that its loops can use, since the last beat.
  Duration lag{};          // Of its event loops.
  Time started_at, beat_at;

  bool operator==(const Heartbeat&) const = default;

  // It has missed so many beats that it counts as lost.
  [[nodiscard]] bool silent(Time now, Duration beat) const;
  [[nodiscard]] scaling::Member as_member() const;
};

// Unfinished, so that the caller can add to it.
json::Writer write_heartbeat(const Heartbeat& heartbeat);
Heartbeat read_heartbeat(std::string_view text);

}  // namespace weir

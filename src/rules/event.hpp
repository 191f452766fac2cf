#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "platform/base/text.hpp"
#include "platform/base/time.hpp"

namespace weir {

enum class EventType : std::uint8_t {
  queued,
  started,
  retrying,
  log,
  partial_result,
  file,
  checkpoint,
  sleeping,
  awaiting,
  input_required,
  input,
  completed,
  failed,
  canceled,
  progress,
  resource_updated,
  snapshot,
  ready,
  gap,
  pending,
  limited,
  overloaded,
  draining,
  token_expired,
};

// What happens to an event when its reader or the system is behind.
enum class Delivery : std::uint8_t {
  lossless,    // Batched and delayed, never dropped.
  latest,      // Only the newest is kept.
  optional,    // The newest for each uri; held while the load level is not normal.
  connection,  // About one connection, and sent on that one.
};
inline constexpr EnumNames<Delivery, 4> deliveries{{"lossless", "latest", "optional", "connection"}};

struct EventKind {
  std::string_view name;
  Delivery delivery;
  char code = 0;  // Its mark in a stored line.
  bool from_worker = false;
  bool final = false;
};

// In the order of EventType.
inline constexpr std::array event_kinds{
    EventKind{"job.queued", Delivery::lossless, 'q'},
    EventKind{"job.started", Delivery::lossless, 's'},
    EventKind{"job.retrying", Delivery::lossless, 'r'},
    EventKind{"job.log", Delivery::lossless, 'l', true},
    EventKind{"job.partial_result", Delivery::lossless, 'p', true},
    EventKind{"job.file", Delivery::lossless, 'f'},
    EventKind{"job.checkpoint", Delivery::lossless, 'k', true},
    EventKind{"job.sleeping", Delivery::lossless, 'z', true},
    EventKind{"job.awaiting", Delivery::lossless, 'w', true},
    EventKind{"job.input_required", Delivery::lossless, '?', true},
    EventKind{"job.input", Delivery::lossless, 'i'},
    EventKind{"job.completed", Delivery::lossless, 'C', true, true},
    EventKind{"job.failed", Delivery::lossless, 'F', true, true},
    EventKind{"job.canceled", Delivery::lossless, 'X', false, true},
    EventKind{"job.progress", Delivery::latest, 0, true},
    EventKind{"resource.updated", Delivery::optional, 'u'},
    EventKind{"job.snapshot", Delivery::connection},
    EventKind{"system.ready", Delivery::connection},
    EventKind{"system.gap", Delivery::connection, 'g'},  // Stored where a worker's batches show a loss.
    EventKind{"system.pending", Delivery::connection},
    EventKind{"system.limited", Delivery::connection},
    EventKind{"system.overloaded", Delivery::connection},
    EventKind{"system.draining", Delivery::connection},
    EventKind{"system.token_expired", Delivery::connection},
};

constexpr const EventKind& kind_of(EventType type) { return event_kinds.at(static_cast<std::size_t>(type)); }
std::optional<EventType> find_event_type(std::string_view name);

// MCP's levels, which are syslog's.
enum class LogLevel : std::uint8_t { debug, info, notice, warning, error, critical, alert, emergency };
inline constexpr EnumNames<LogLevel, 8> log_levels{
    {"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}};

// All of an event but its id, its job and its data.
struct EventHead {
  EventType type{};
  std::uint32_t attempt = 0;
  Time time;
  std::optional<LogLevel> level;
  bool hidden =
      false;  // From user tokens. They get no such log, and other events as rules/redaction.hpp says.
  bool operator==(const EventHead&) const = default;
};

// An event that has yet to be stored.
struct NewEvent {
  EventHead head;
  std::string data;  // JSON on one line, which may hold references: see rules/reference.hpp.
};

// An event as it lies in a line of a report or of an entry, which must outlive it.
struct EventLine {
  EventHead head;
  std::string_view data;
};

// Which events a reader wants. The system's own always pass.
class EventFilter {
 public:
  EventFilter() { wanted_.set(); }
  // From a list such as "job.log,job.completed". Throws if it names no event type.
  static EventFilter parse(std::string_view list);
  static EventFilter only(std::initializer_list<EventType> types);

  [[nodiscard]] bool passes(EventType type) const {
    return type >= EventType::ready || wanted_[static_cast<std::size_t>(type)];
  }

 private:
  std::bitset<event_kinds.size()> wanted_;
};

}  // namespace weir

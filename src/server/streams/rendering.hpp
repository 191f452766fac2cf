#pragma once

#include <memory>
#include <vector>

#include <boost/smart_ptr/local_shared_ptr.hpp>

#include "rules/entry.hpp"
#include "rules/event.hpp"
#include "rules/progress.hpp"

// Events as readers get them: rendered once, immutable, and shared by all on one loop who are at the same
// place.
namespace weir {

struct Event {
  EventHead head;
  std::string_view job;   // Empty for none.
  std::string_view data;  // JSON that may hold references: see rules/reference.hpp.
  std::string_view
      json;  // The event's JSON from `"type"` on; its id, which may differ by reader, goes before.
  bool is_large = false;  // It holds a reference.
  // An event of the log has an id of its own, and `json` lies in its frame for SSE under that id.
  Cursor id;
  std::string_view sse_frame;
};
// Its count is not atomic, since one is taken for each event and reader.
using EventRef = boost::local_shared_ptr<const Event>;

EventRef make_event(const EventHead& head, std::string_view job, std::string_view data);

// What comes before an event's `json`, in a JSON text and in a frame for SSE. An empty id is none.
void open_json(std::string& out, std::string_view id);
void open_sse_frame(std::string& out, std::string_view id, EventType type);
inline constexpr std::string_view sse_frame_end = "\n\n";

struct RenderedProgress {
  std::uint64_t version = 0;
  ProgressOverrides overrides;
  ProgressMark mark;
  EventRef event;
};
using ProgressRef = std::shared_ptr<const RenderedProgress>;

ProgressRef render(const StoredProgress& stored);

// Consecutive events of one entry.
struct EventRun {
  Cursor first;
  std::vector<Event> events;
  ProgressRef last_progress;  // Goes before the final event.
  std::string text;           // What the events point into.
};
using RunRef = boost::local_shared_ptr<const EventRun>;

// The entry's events past `after`, of which there must be one. It stops once it has passed `max_bytes`.
RunRef render(const Entry& entry, std::uint64_t after = 0, std::size_t max_bytes = SIZE_MAX);

// An entry that is rendered when a reader first takes it, so that its text is still in the cache when it is
// sent.
class LazyRun {
 public:
  explicit LazyRun(std::shared_ptr<const Entry> entry);

  const RunRef& get();

  const Cursor last;
  const std::size_t bytes;  // The most that its text takes.

 private:
  std::shared_ptr<const Entry> entry_;
  RunRef run_;
};

}  // namespace weir

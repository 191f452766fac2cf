#include "worker/event.hpp"

#include "base/json.hpp"
#include "base/utf8.hpp"
#include "core/progress.hpp"

namespace weir::worker {
namespace {

Event event_of(EventType type, const json::Object& fields, std::string line) {
  Event event{.type = type, .line = std::move(line)};
  if (type != EventType::progress && type != EventType::input_required) return event;
  if (const auto data = fields.object("data")) {
    event.parks = type == EventType::input_required && data->raw("park") == "true";
    if (type == EventType::progress) event.mark = progress_mark(*data);
  }
  return event;
}

}  // namespace

Event Event::make(EventType type, std::string_view data) {
  const std::string line =
      json::Writer{}.add("type", kind_of(type).name).add("data", json::Raw{json::one_line(data)}).finish();
  return event_of(type, json::Object{line, "an event"}, line);
}

Event Event::log(std::string_view text, std::optional<LogLevel> level) {
  json::Writer line;
  line.add("type", "job.log").add("data", text);
  if (level) line.add("level", log_levels[*level]);
  return {.type = EventType::log, .line = line.finish()};
}

Event Event::failure(std::string_view message, bool retry) {
  return make(EventType::failed, json::Writer{}.add("message", message).add("retry", retry).finish());
}

std::optional<Event> Event::parse(std::string_view text) {
  text = trim(text);
  // Most output is no event, and is told so without the cost of an exception.
  if (!text.starts_with('{') || text.find("\"job.") == std::string_view::npos) return std::nullopt;
  try {
    const std::string utf8 = to_utf8(text);
    const json::Object fields{utf8, "an event"};
    const auto type = find_event_type(fields.required_string("type"));
    if (!type || !kind_of(*type).from_worker) return std::nullopt;
    return event_of(*type, fields, json::one_line(utf8));
  } catch (const Problem&) {
    return std::nullopt;
  }
}

}  // namespace weir::worker

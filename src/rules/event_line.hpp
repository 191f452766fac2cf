#pragma once

#include <span>
#include <vector>

#include "rules/entry.hpp"
#include "rules/event.hpp"

// How events lie in an entry: a line each, "CODE[!] ATTEMPT MICROSECONDS LEVEL DATA", where "!" means hidden.
namespace weir {

std::vector<Entry> pack(const JobId& job, std::span<const NewEvent> events);
std::vector<Entry> pack(const JobId& job, std::span<const EventLine> events);

class EventLineReader {
 public:
  explicit EventLineReader(std::string_view lines) : rest_{lines} {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  EventLine take();

 private:
  std::string_view rest_;
  // Of the last line. A report's events mostly have one head.
  EventHead head_;
  std::string_view head_text_;
};

// An event cannot know the id of one that is stored with it. So the `keep_through` of a stored job.retrying
// may be a number, which says how many events back its checkpoint lies. This gives such data with the id.
std::optional<std::string> with_checkpoint_id(const EventLine& event, Cursor id);

}  // namespace weir

#include "server/streams/rendering.hpp"

#include <boost/smart_ptr/make_local_shared.hpp>
#include <fmt/compile.h>

#include "rules/cursor_text.hpp"
#include "rules/event_line.hpp"
#include "rules/reference.hpp"

namespace weir {
namespace {

// The most that an event's JSON adds to its data.
constexpr std::size_t max_envelope_bytes = 160;
// The most that a frame for SSE adds to that, besides the id, which it has twice.
constexpr std::size_t max_framing_bytes = 56;

static_assert(std::ranges::all_of(event_kinds, [](const EventKind& kind) { return kind.name.size() <= 24; }));

std::size_t max_wrapping_bytes(const Entry& entry) {
  return max_envelope_bytes + max_framing_bytes + 2 * CursorText{entry.last()}.view().size();
}

// All of the JSON up to the data. Gives where the job's id lies in it.
std::size_t append_envelope(std::string& text, const EventHead& head, std::string_view job) {
  const std::size_t start = text.size();
  text.append(R"("type":")").append(kind_of(head.type).name).append(R"(","job":)");
  const std::size_t job_offset = text.size() + 1 - start;
  job.empty() ? text.append("null") : (text += '"').append(job) += '"';
  text.append(R"(,"attempt":)").append(fmt::format_int{head.attempt}.c_str()).append(R"(,"time":")");
  append_time(text, head.time);
  if (head.level) text.append(R"(","level":")").append(log_levels[*head.level]);
  text.append(R"(","data":)");
  return job_offset;
}

// Whether it could have more digits than the number before it.
bool may_gain_digit(std::uint64_t number) { return number == 10 || number % 100 == 0; }

// Adds one to the decimal number that ends there. It must not need another digit.
void increment(char* end) {
  while (*--end == '9') *end = '0';
  ++*end;
}

// Writes a run's frames for SSE. Its text must have room, so that what events point to stays where it is.
class FrameWriter {
 public:
  FrameWriter(EventRun& run, const Entry& entry)
      : run_{run}, job_{entry.job}, has_references_{has_reference(entry.lines)} {}

  void add(EventLine line) {
    const Cursor id{run_.first.epoch, run_.first.seq + run_.events.size()};
    const auto completed = with_checkpoint_id(line, id);
    if (completed) line.data = *completed;

    std::string& text = run_.text;
    const std::size_t start = text.size();
    // A report's events mostly have one head, and then their frames begin alike but for the id.
    if (!run_.events.empty() && run_.events.back().head == line.head && !may_gain_digit(id.seq)) {
      text += run_.events.back().sse_frame.substr(0, places_.data);
      increment(&text[start + places_.first_id_end]);
      increment(&text[start + places_.second_id_end]);
    } else {
      open_frame(line.head, id);
    }
    (text.append(line.data) += '}').append(sse_frame_end);

    const std::string_view frame = std::string_view{text}.substr(start);
    run_.events.push_back(
        {.head = line.head,
         .job = frame.substr(places_.job, job_.size()),
         .data = frame.substr(places_.data, line.data.size()),
         .json = frame.substr(places_.json, frame.size() - sse_frame_end.size() - places_.json),
         .is_large = has_references_ && has_reference(line.data),
         .id = id,
         .sse_frame = frame});
  }

 private:
  void open_frame(const EventHead& head, Cursor id) {
    std::string& text = run_.text;
    const std::size_t start = text.size();
    open_sse_frame(text, CursorText{id}.view(), head.type);
    places_.first_id_end = text.find('\n', start) - start;
    places_.second_id_end = text.rfind('"') - start;
    places_.json = text.size() - start;
    places_.job = places_.json + append_envelope(text, head, job_);
    places_.data = text.size() - start;
  }

  EventRun& run_;
  std::string_view job_;
  bool has_references_;
  struct {
    std::size_t first_id_end, second_id_end, json, job, data;
  } places_{};  // In the last frame.
};

}  // namespace

void open_json(std::string& out, std::string_view id) {
  id.empty() ? out.append(R"({"id":null,)") : out.append(R"({"id":")").append(id).append(R"(",)");
}

void open_sse_frame(std::string& out, std::string_view id, EventType type) {
  if (!id.empty()) out.append("id: ").append(id) += '\n';
  out.append("event: ").append(kind_of(type).name).append("\ndata: ");
  open_json(out, id);
}

EventRef make_event(const EventHead& head, std::string_view job, std::string_view data) {
  struct LoneEvent {
    std::string text;
    Event event;
  };
  const auto lone = boost::make_local_shared<LoneEvent>();
  lone->text.reserve(max_envelope_bytes + data.size());
  const std::size_t job_at = append_envelope(lone->text, head, job), data_at = lone->text.size();
  const std::string_view json = lone->text.append(data) += '}';
  lone->event = {head, json.substr(job_at, job.size()), json.substr(data_at, data.size()), json,
                 has_reference(data)};
  return {lone, &lone->event};
}

ProgressRef render(const StoredProgress& stored) {
  const Progress progress = Progress::decode(stored.encoded);
  return std::make_shared<const RenderedProgress>(
      stored.version, progress.overrides, progress_mark(json::Object{progress.data}),
      make_event({EventType::progress, progress.attempt, progress.time}, stored.job, progress.data));
}

RunRef render(const Entry& entry, std::uint64_t after, std::size_t max_bytes) {
  const auto run = boost::make_local_shared<EventRun>();
  std::string_view unread = entry.lines;
  for (run->first = entry.first; run->first.seq <= after; ++run->first.seq) take_until(unread, '\n');

  const std::size_t wrapping = max_wrapping_bytes(entry);
  const std::size_t wrappings =
      std::min(entry.count * wrapping, std::min(max_bytes, SIZE_MAX / 2) + wrapping);
  run->text.reserve(unread.size() + wrappings);
  run->events.reserve(wrappings / wrapping);
  FrameWriter frames{*run, entry};
  for (EventLineReader lines{unread}; !lines.done() && run->text.size() <= max_bytes;)
    frames.add(lines.take());
  if (entry.last_progress) run->last_progress = render(*entry.last_progress);
  return run;
}

LazyRun::LazyRun(std::shared_ptr<const Entry> entry)
    : last{entry->last()},
      bytes{entry->lines.size() + entry->count * max_wrapping_bytes(*entry)},
      entry_{std::move(entry)} {}

const RunRef& LazyRun::get() {
  if (!run_) run_ = render(*entry_);
  entry_.reset();
  return run_;
}

}  // namespace weir

#include "server/streams/rendering.hpp"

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

// The run's text must have room, so that what earlier events point to stays where it is.
void append_event(EventRun& run, const EventHead& head, std::string_view job, std::string_view data) {
  std::string& text = run.text;
  const std::size_t start = text.size();
  std::size_t job_offset = 0;
  // A report's events mostly have one type and time.
  if (const Event* last = run.events.empty() ? nullptr : &run.events.back(); last && last->head == head) {
    text += last->json.substr(0, last->data.data() - last->json.data());
    job_offset = last->job.data() - last->json.data();
  } else {
    job_offset = append_envelope(text, head, job);
  }
  const std::size_t data_start = text.size();
  text.append(data) += '}';

  const std::string_view all = text;
  run.events.push_back({head, all.substr(start + job_offset, job.size()), all.substr(data_start, data.size()),
                        all.substr(start), has_reference(data)});
}

void append_framed_event(EventRun& run, const EventLine& line, std::string_view job) {
  const Cursor id{run.first.epoch, run.first.seq + run.events.size()};
  const auto completed = with_checkpoint_id(line, id);
  const std::size_t start = run.text.size();
  open_sse_frame(run.text, CursorText{id}.view(), line.head.type);
  append_event(run, line.head, job, completed ? *completed : line.data);
  run.text += sse_frame_end;
  run.events.back().id = id;
  run.events.back().sse_frame = std::string_view{run.text}.substr(start);
}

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
  const auto run = std::make_shared<EventRun>();
  run->text.reserve(max_envelope_bytes + data.size());
  append_event(*run, head, job, data);
  return {run, run->events.data()};
}

ProgressRef render(const StoredProgress& stored) {
  const Progress progress = Progress::decode(stored.encoded);
  return std::make_shared<const RenderedProgress>(
      stored.version, progress.overrides, progress_mark(json::Object{progress.data}),
      make_event({EventType::progress, progress.attempt, progress.time}, stored.job, progress.data));
}

RunRef render(const Entry& entry, std::uint64_t after, std::size_t max_bytes) {
  const auto run = std::make_shared<EventRun>();
  std::string_view lines = entry.lines;
  for (run->first = entry.first; run->first.seq <= after; ++run->first.seq) take_until(lines, '\n');

  const std::size_t wrapping =
      max_envelope_bytes + max_framing_bytes + 2 * CursorText{entry.last()}.view().size();
  const std::size_t wrappings =
      std::min(entry.count * wrapping, std::min(max_bytes, SIZE_MAX / 2) + wrapping);
  run->text.reserve(lines.size() + wrappings);
  run->events.reserve(wrappings / wrapping);
  while (!lines.empty() && run->text.size() <= max_bytes)
    append_framed_event(*run, take_event_line(lines), entry.job);
  if (entry.last_progress) run->last_progress = render(*entry.last_progress);
  return run;
}

}  // namespace weir

#include "server/streams/encoding.hpp"

#include <fmt/format.h>

#include "rules/cursor_text.hpp"

namespace weir {
namespace {

constexpr const char* sse_media_type = "text/event-stream";
constexpr const char* ndjson_media_type = "application/x-ndjson";

// Whether the frame that the event was rendered in is the one to send under this id.
bool has_frame_for(const std::optional<Cursor>& id, const Event& event) {
  return id == event.id && !event.sse_frame.empty();
}

}  // namespace

Encoding encoding_for(std::string_view accept) {
  const std::size_t sse = accept.find(sse_media_type), ndjson = accept.find(ndjson_media_type);
  if (sse == ndjson) return Encoding::page;
  return sse < ndjson ? Encoding::sse : Encoding::ndjson;
}

net::Fields stream_headers(Encoding encoding) {
  return {{"Content-Type", encoding == Encoding::sse ? sse_media_type : ndjson_media_type},
          {"Cache-Control", "no-store, no-transform"},
          {"X-Accel-Buffering", "no"}};
}

void append_json(std::string& out, const std::optional<Cursor>& id, const Event& event) {
  open_json(out, id ? CursorText{*id}.view() : "");
  out += event.json;
}

void append_framed(std::string& out, Encoding encoding, const std::optional<Cursor>& id, const Event& event) {
  if (encoding != Encoding::sse) {
    append_json(out, id, event);
    out += '\n';
  } else if (has_frame_for(id, event)) {
    out += event.sse_frame;
  } else {
    open_sse_frame(out, id ? CursorText{*id}.view() : "", event.head.type);
    out.append(event.json).append(sse_frame_end);
  }
}

void append_framed(std::string& out, Encoding encoding, std::span<const Delivered> events) {
  constexpr std::size_t usual_framing = 96;
  std::size_t size = out.size();
  for (const Delivered& each : events) size += each.event->json.size() + usual_framing;
  out.reserve(size);
  for (const auto& [id, event] : events) append_framed(out, encoding, id, *event);
}

std::optional<std::string_view> shared_frames(Encoding encoding, std::span<const Delivered> events) {
  if (encoding != Encoding::sse || events.empty()) return std::nullopt;
  const char* const begin = events.front().event->sse_frame.data();
  const char* end = begin;
  for (const auto& [id, event] : events) {
    if (!has_frame_for(id, *event) || event->is_large || event->sse_frame.data() != end) return std::nullopt;
    end += event->sse_frame.size();
  }
  return std::string_view{begin, end};
}

std::string json_array(std::span<const Delivered> events) {
  std::string out = "[";
  for (const auto& [id, event] : events) {
    if (out.size() > 1) out += ',';
    append_json(out, id, *event);
  }
  return out += ']';
}

std::string_view keepalive_frame(Encoding encoding) {
  return encoding == Encoding::sse ? ": keep-alive\n\n" : "\n";
}

// With no blank line after it, so that it joins the next event's frame.
std::string retry_frame(Encoding encoding, Duration delay) {
  return encoding == Encoding::sse ? fmt::format("retry: {}\n", to_ms(delay)) : "";
}

}  // namespace weir

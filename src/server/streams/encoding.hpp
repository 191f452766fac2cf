#pragma once

#include <span>

#include "platform/net/http.hpp"
#include "server/streams/reader.hpp"

// Events on the wire. The texts may hold references: see rules/reference.hpp.
namespace weir {

enum class Encoding : std::uint8_t { sse, ndjson, page };
inline constexpr EnumNames<Encoding, 3> encodings{{"sse", "ndjson", "page"}};

Encoding encoding_for(std::string_view accept);
// Those of a stream, which no proxy may hold back.
net::Fields stream_headers(Encoding encoding);

// Without an id where the reader's position is not known.
void append_json(std::string& out, const std::optional<Cursor>& id, const Event& event);
void append_framed(std::string& out, Encoding encoding, const std::optional<Cursor>& id, const Event& event);
void append_framed(std::string& out, Encoding encoding, std::span<const Delivered> events);
// What append_framed() would add, if the events' run already has that in one piece, and it holds no
// reference.
std::optional<std::string_view> shared_frames(Encoding encoding, std::span<const Delivered> events);
std::string json_array(std::span<const Delivered> events);

std::string_view keepalive_frame(Encoding encoding);
// Empty but for SSE.
std::string retry_frame(Encoding encoding, Duration delay);

}  // namespace weir

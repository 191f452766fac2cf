#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace weir::bridge {

enum class Era : std::uint8_t { legacy, modern };
inline constexpr EnumNames<Era, 2> eras{{"legacy", "modern"}};

inline constexpr std::string_view legacy_version = "2025-11-25", modern_version = "2026-07-28";
inline constexpr std::string_view version_key = "io.modelcontextprotocol/protocolVersion";
inline constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";

inline constexpr int invalid_request = -32600, method_not_found = -32601, invalid_params = -32602,
                     internal_error = -32603, parse_error = -32700;

// Twice the default of limits.event_bytes, so that Weir's own refusal is what a large result usually meets.
inline constexpr std::size_t max_message_bytes = 16UL << 20;

// One JSON-RPC message. Its members but `method` are JSON text on one line, or empty where it has none.
struct Message {
  // Where an error stands for a reply that never came: what became of the request.
  enum class Loss : std::uint8_t { none, unsent, unknown };

  // One message or a batch of them. Throws a Problem that says what is wrong.
  static std::vector<Message> parse(std::string_view text);
  static Message failure(std::string id, int code, std::string_view text, Loss loss = Loss::none);

  [[nodiscard]] bool is_request() const { return !method.empty() && !id.empty(); }
  [[nodiscard]] bool is_reply() const { return method.empty(); }
  [[nodiscard]] std::string error_text() const;
  [[nodiscard]] std::string text() const;

  std::string id, method, params, result, error;
  Loss loss = Loss::none;
};

// Lenient readers, for what another program wrote: a member of the wrong type counts as absent.

using json::member_at;
std::string text_at(std::string_view value, std::initializer_list<std::string_view> path);
std::vector<json::Object::Member> members_of(std::string_view value);
std::vector<std::string_view> elements_of(std::string_view value);

// The object with these members replaced or added. An empty value removes its member.
std::string edited(std::string_view object, std::initializer_list<json::Object::Member> changes);

}  // namespace weir::bridge

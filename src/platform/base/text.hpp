#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weir {

// The whole text as a number, or nothing.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  Number number{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

// Removes the text up to the first separator, and the separator, from `rest`; returns the former.
inline std::string_view take_until(std::string_view& rest, char separator) {
  const std::size_t end = rest.find(separator);
  const std::string_view head = rest.substr(0, end);
  rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
  return head;
}

inline std::size_t total_size(std::span<const std::string_view> pieces) {
  std::size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  return size;
}

// Unlike a chain of +, it allocates once.
std::string concat(const auto&... parts) {
  std::string text;
  text.reserve((std::string_view{parts}.size() + ...));
  (text.append(parts), ...);
  return text;
}

inline std::string_view trim(std::string_view text) {
  // find_first_not_of() would make a call for each byte.
  const auto is_blank = [](char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::string_view without_bom(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

// The names of an enum's values, in the order of their declaration.
template <typename Enum, std::size_t count>
struct EnumNames {
  std::array<std::string_view, count> names;

  constexpr std::string_view operator[](Enum value) const {
    return names.at(static_cast<std::size_t>(value));
  }

  [[nodiscard]] constexpr std::optional<Enum> find(std::string_view name) const {
    for (std::size_t index = 0; index < count; ++index) {
      if (names[index] == name) return static_cast<Enum>(index);
    }
    return std::nullopt;
  }

  // "low, normal or high", for errors.
  [[nodiscard]] std::string choices() const {
    std::string text{names.front()};
    for (std::size_t index = 1; index < count; ++index) {
      text.append(index + 1 == count ? " or " : ", ").append(names[index]);
    }
    return text;
  }
};

}  // namespace weir

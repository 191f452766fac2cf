#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "platform/base/problem.hpp"
#include "platform/base/text.hpp"
#include "platform/base/time.hpp"

// JSON as text. Parsing into a tree would turn 1.10 into 1.1E0 and round long integers, so callers' payloads
// are checked, sliced and spliced but never rebuilt. Errors are thrown as a 400 Problem.
namespace weir::json {

inline constexpr std::size_t default_depth = 1024;
// Of one array or object that is sliced. A slice takes many times the memory of a small item's text.
inline constexpr std::size_t max_slices = 500'000;

// Checks that `text` is one JSON value and returns it without a BOM or outer blanks. `what` names it in
// errors.
std::string_view validate(std::string_view text, std::string_view what,
                          std::size_t max_depth = default_depth);

// Whether `text` is one JSON value and nothing else. Unlike validate(), it refuses half a surrogate pair.
bool is_value(std::string_view text, std::size_t max_depth);
// Whether `text` is a JSON string of ASCII without escapes. That is valid and safe to frame as it stands.
bool is_plain_string(std::string_view text);

// Valid JSON made safe to frame: without line breaks, and with U+2028, U+2029 and U+0085 escaped, since some
// clients split lines there.
std::string one_line(std::string_view valid);
void append_one_line(std::string& out, std::string_view valid);
// False if one_line() would leave it as it is.
bool may_break_lines(std::string_view valid);

// Text as a JSON string that is safe to frame. Bytes that are not UTF-8 become U+FFFD.
std::string quote(std::string_view text);
void append_quoted(std::string& out, std::string_view text);
// The text of a valid JSON string.
std::string unquote(std::string_view valid);

// JSON may escape half of a surrogate pair, as JavaScript does for a string that was cut inside an emoji.
// That is valid here. This gives the text with each such half replaced by U+FFFD, and of the same length.
std::string without_lone_surrogates(std::string text);

// The elements of an array, as slices of `text`.
std::vector<std::string_view> elements(std::string_view text, std::string_view what,
                                       std::size_t max_depth = default_depth);

// The members of an object, as slices of a text that must outlive this. Getters take null for absent, and
// throw an error that names the member when it has the wrong type.
class Object {
 public:
  struct Member {
    std::string name;
    std::string_view value;
  };

  // `max_depth` is how deeply each member's value may nest.
  explicit Object(std::string_view text, std::string_view what = "the body",
                  std::size_t max_depth = default_depth);

  [[nodiscard]] const std::vector<Member>& members() const { return members_; }
  [[nodiscard]] bool has(std::string_view name) const;  // Even if it is null.
  [[nodiscard]] std::optional<std::string_view> raw(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> string(std::string_view name) const;
  [[nodiscard]] std::optional<bool> boolean(std::string_view name) const;
  [[nodiscard]] std::optional<double> number(std::string_view name) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name, std::int64_t min = INT64_MIN,
                                                    std::int64_t max = INT64_MAX) const;
  [[nodiscard]] std::optional<Object> object(std::string_view name) const;
  [[nodiscard]] std::optional<std::vector<std::string>> strings(std::string_view name) const;
  [[nodiscard]] std::string required_string(std::string_view name) const;

  template <typename Enum, std::size_t count>
  [[nodiscard]] std::optional<Enum> choice(std::string_view name, const EnumNames<Enum, count>& names) const {
    const auto text = string(name);
    if (!text) return std::nullopt;
    if (const auto value = names.find(*text)) return value;
    throw wrong(name, names.choices());
  }

  // Refuses any other member, so that a typing mistake is not silently ignored.
  void allow_only(std::initializer_list<std::string_view> names) const;
  // "`name` in the body must be <expected>".
  [[nodiscard]] Problem wrong(std::string_view name, std::string_view expected) const;

 private:
  std::string what_;
  std::vector<Member> members_;
};

// A member of an object, or of one nested in it; empty if there is none. Any JSON may be given.
std::string_view member_at(std::string_view json, std::initializer_list<std::string_view> path);

// JSON text to be spliced as it is.
struct Raw {
  std::string_view text;
};

inline std::optional<std::string_view> or_null(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional{text};
}

// Builds one object: json::Writer{}.add("id", id).add("input", json::Raw{input}).finish().
class Writer {
 public:
  Writer() = default;
  explicit Writer(std::size_t likely_bytes) { text_.reserve(likely_bytes); }

  template <typename Value>
  Writer& add(std::string_view name, const Value& value) {
    write_name(name);
    write(value);
    return *this;
  }

  // Leaves the member out where add() would write null or "".
  template <typename Value>
  Writer& add_if(std::string_view name, const std::optional<Value>& value) {
    return value ? add(name, *value) : *this;
  }
  Writer& add_if(std::string_view name, std::string_view text) {
    return text.empty() ? *this : add(name, text);
  }
  Writer& add_if(std::string_view name, Raw raw) { return raw.text.empty() ? *this : add(name, raw); }

  [[nodiscard]] std::string finish() { return std::move(text_ += '}'); }

 private:
  void write_name(std::string_view name);
  void write(Raw raw) { text_ += raw.text.empty() ? "null" : raw.text; }
  void write(std::string_view text) { append_quoted(text_, text); }
  void write(std::nullptr_t) { text_ += "null"; }
  void write(std::same_as<bool> auto flag) { text_ += flag ? "true" : "false"; }
  template <std::integral Integer>
    requires(!std::same_as<Integer, bool>)
  void write(Integer number) {
    std::array<char, 24> digits;
    text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
  }
  void write(const char* text) { append_quoted(text_, text); }
  void write(double number);
  void write(Time time);
  void write(const Writer& nested) { text_.append(nested.text_) += '}'; }
  template <typename Value>
  void write(const std::optional<Value>& value) {
    value ? write(*value) : write(nullptr);
  }
  template <typename Value>
  void write(const std::vector<Value>& values) {
    text_ += '[';
    for (const Value& value : values) {
      if (&value != values.data()) text_ += ',';
      write(value);
    }
    text_ += ']';
  }

  std::string text_ = "{";
};

// An array of texts that are each JSON already.
std::string array(std::span<const std::string> values);

}  // namespace weir::json

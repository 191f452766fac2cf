#include <algorithm>
#include <charconv>
#include <cmath>

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "platform/base/json.hpp"
#include "platform/base/json_plain.hpp"

namespace weir::json {
namespace {

// Makes Boost's parser a validator: it builds nothing.
struct IgnoreValues {
  static constexpr std::size_t max_object_size = SIZE_MAX, max_array_size = SIZE_MAX, max_key_size = SIZE_MAX,
                               max_string_size = SIZE_MAX;
  using Text = boost::json::string_view;
  using Error = boost::json::error_code;
  static constexpr auto mark = [](const auto&...) { return true; };
  static constexpr auto text = [](Text, const auto&...) { return true; };
  static constexpr auto number = [](auto, Text, Error&) { return true; };

  static constexpr auto on_document_begin = mark, on_document_end = mark, on_object_begin = mark,
                        on_object_end = mark, on_array_begin = mark, on_array_end = mark, on_bool = mark,
                        on_null = mark;
  static constexpr auto on_key_part = text, on_key = text, on_string_part = text, on_string = text,
                        on_number_part = text, on_comment_part = text, on_comment = text;
  static constexpr auto on_int64 = number, on_uint64 = number, on_double = number;
};

// The size of the value that begins the text, with the blanks around it.
std::size_t measure(std::string_view text, std::size_t max_depth, boost::json::error_code& error) {
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::basic_parser<IgnoreValues> parser{options};
  return parser.write_some(false, text.data(), text.size(), error);
}

// Walks the outermost level of a text. Boost checks each value and says where it ends.
class Slicer {
 public:
  Slicer(std::string_view text, std::string_view what, std::size_t max_depth)
      : text_{without_bom(text)}, rest_{trim(text_)}, what_{what}, max_depth_{max_depth} {}

  std::string_view value() {
    if (const std::size_t size = measure_short_string(); size > 0) {
      const std::string_view value = rest_.substr(0, size);
      rest_ = trim(rest_.substr(size));
      return value;
    }
    boost::json::error_code error;
    std::size_t size = measure(rest_, max_depth_, error);
    if (error) {
      // Boost refuses half a surrogate pair, which JSON allows.
      if (mended_.empty()) mended_ = without_lone_surrogates(std::string{text_});
      size = measure(std::string_view{mended_}.substr(offset(), rest_.size()), max_depth_, error);
    }
    const std::string_view value = trim(rest_.substr(0, size));
    rest_.remove_prefix(size);
    if (error == boost::json::error::too_deep) {
      throw refuse({.status = 400,
                    .code = "too_deep",
                    .limit = "limits.json_depth",
                    .detail = fmt::format("{} nests deeper than {} levels", what_, max_depth_),
                    .hint = "Flatten the data, or send it as a string."});
    }
    if (error) fail(error.message());
    return value;
  }

  // Calls `read_item` for each item of the array or object that is the whole text.
  void each(char open, char close, std::string_view kind, auto read_item) {
    if (!skip(open)) {
      value();
      finish();
      throw invalid(fmt::format("{} must be a JSON {}", what_, kind));
    }
    if (!skip(close)) {
      std::size_t count = 0;
      do {
        if (++count > max_slices) throw invalid(fmt::format("{} has more than {} items", what_, max_slices));
        read_item();
      } while (skip(','));
      expect(close);
    }
    finish();
  }

  std::string name() {
    if (!rest_.starts_with('"')) fail("expected a name in double quotes");
    std::string name = unquote(value());
    expect(':');
    return name;
  }

  void finish() const {
    if (!rest_.empty()) fail("more text follows the value");
  }

 private:
  // Most values, and nearly all names, are a few plain letters, which cost less to check than a parser to
  // make.
  [[nodiscard]] std::size_t measure_short_string() const {
    if (!rest_.starts_with('"')) return 0;
    const std::string_view start = rest_.substr(0, 32);
    const auto* end = std::find_if(start.begin() + 1, start.end(), is_special);
    return end != start.end() && *end == '"' ? end + 1 - start.begin() : 0;
  }

  [[nodiscard]] std::size_t offset() const { return static_cast<std::size_t>(rest_.data() - text_.data()); }

  bool skip(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_ = trim(rest_.substr(1));
    return true;
  }

  void expect(char mark) {
    if (!skip(mark)) fail(fmt::format("expected '{}'", mark));
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw Problem{400, "invalid_json",
                  fmt::format("{} is not valid JSON: {} at byte {}", what_, reason, offset())};
  }

  std::string_view text_, rest_, what_;
  std::size_t max_depth_;
  std::string mended_;
};

constexpr std::string_view replacement_escape = "\\ufffd";

// Whether the text begins with the escape of one of the 1,024 code units from `first` on.
bool begins_with_surrogate(std::string_view text, unsigned first) {
  if (text.size() < replacement_escape.size() || !text.starts_with("\\u")) return false;
  const std::string_view digits = text.substr(2, 4);
  unsigned unit = 0;
  std::from_chars(digits.begin(), digits.end(), unit, 16);
  return unit >= first && unit < first + 0x400;
}

}  // namespace

std::string without_lone_surrogates(std::string text) {
  constexpr unsigned high = 0xD800, low = 0xDC00;
  constexpr std::size_t size = replacement_escape.size();
  // Each step passes the character after the backslash too, since that may be another backslash.
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const std::string_view rest = std::string_view{text}.substr(at);
    if (begins_with_surrogate(rest, high) && begins_with_surrogate(rest.substr(size), low)) {
      at += size;
    } else if (begins_with_surrogate(rest, high) || begins_with_surrogate(rest, low)) {
      text.replace(at, size, replacement_escape);
    }
  }
  return text;
}

std::string_view validate(std::string_view text, std::string_view what, std::size_t max_depth) {
  Slicer slicer{text, what, max_depth};
  const std::string_view value = slicer.value();
  slicer.finish();
  return value;
}

bool is_value(std::string_view text, std::size_t max_depth) {
  boost::json::error_code error;
  return trim(text).size() == text.size() && measure(text, max_depth, error) == text.size() && !error;
}

bool is_plain_string(std::string_view text) {
  return text.size() >= 2 && text.front() == '"' && text.back() == '"' &&
         !has_byte(text.substr(1, text.size() - 2), is_special);
}

std::string unquote(std::string_view valid) {
  if (valid.find('\\') == std::string_view::npos) return std::string{valid.substr(1, valid.size() - 2)};
  return std::string{boost::json::parse(without_lone_surrogates(std::string{valid})).as_string()};
}

std::vector<std::string_view> elements(std::string_view text, std::string_view what, std::size_t max_depth) {
  std::vector<std::string_view> found;
  Slicer slicer{text, what, max_depth};
  slicer.each('[', ']', "array", [&] { found.push_back(slicer.value()); });
  return found;
}

std::string_view member_at(std::string_view json, std::initializer_list<std::string_view> path) {
  for (const std::string_view name : path) {
    if (!json.starts_with('{')) return {};
    json = Object{json}.raw(name).value_or("");
  }
  return json;
}

Object::Object(std::string_view text, std::string_view what, std::size_t max_depth) : what_{what} {
  members_.reserve(4);
  Slicer slicer{text, what, max_depth};
  slicer.each('{', '}', "object", [&] { members_.push_back({slicer.name(), slicer.value()}); });
}

bool Object::has(std::string_view name) const {
  return std::ranges::find(members_, name, &Member::name) != members_.end();
}

std::optional<std::string_view> Object::raw(std::string_view name) const {
  // Of two members with one name the last counts, as in most parsers.
  const auto found =
      std::find_if(members_.rbegin(), members_.rend(), [&](auto& each) { return each.name == name; });
  if (found == members_.rend() || found->value == "null") return std::nullopt;
  return found->value;
}

std::optional<std::string> Object::string(std::string_view name) const {
  const auto value = raw(name);
  if (!value) return std::nullopt;
  if (!value->starts_with('"')) throw wrong(name, "a string");
  return unquote(*value);
}

std::string Object::required_string(std::string_view name) const {
  auto text = string(name);
  if (!text) throw invalid(fmt::format("`{}` is missing from {}", name, what_));
  return std::move(*text);
}

std::optional<bool> Object::boolean(std::string_view name) const {
  const auto value = raw(name);
  if (!value) return std::nullopt;
  if (value != "true" && value != "false") throw wrong(name, "true or false");
  return value == "true";
}

std::optional<double> Object::number(std::string_view name) const {
  const auto value = raw(name);
  if (!value) return std::nullopt;
  if (const auto number = parse_number<double>(*value)) return number;
  throw wrong(name, "a number");
}

std::optional<std::int64_t> Object::integer(std::string_view name, std::int64_t min, std::int64_t max) const {
  const auto value = raw(name);
  if (!value) return std::nullopt;
  auto whole = parse_number<std::int64_t>(*value);
  // Some languages write a whole number as 5000.0.
  if (const auto real = whole ? std::nullopt : parse_number<double>(*value);
      real && std::trunc(*real) == *real && std::abs(*real) < 0x1p53) {
    whole = static_cast<std::int64_t>(*real);
  }
  if (whole && *whole >= min && *whole <= max) return whole;
  throw wrong(name,
              min == INT64_MIN ? "a whole number" : fmt::format("a whole number from {} to {}", min, max));
}

std::optional<Object> Object::object(std::string_view name) const {
  const auto value = raw(name);
  if (!value) return std::nullopt;
  if (!value->starts_with('{')) throw wrong(name, "an object");
  return Object{*value, fmt::format("`{}` in {}", name, what_)};
}

std::optional<std::vector<std::string>> Object::strings(std::string_view name) const {
  const auto value = raw(name);
  if (!value) return std::nullopt;
  if (!value->starts_with('[')) throw wrong(name, "a list of strings");
  std::vector<std::string> texts;
  for (const std::string_view element : elements(*value, what_)) {
    if (!element.starts_with('"')) throw wrong(name, "a list of strings");
    texts.push_back(unquote(element));
  }
  return texts;
}

void Object::allow_only(std::initializer_list<std::string_view> names) const {
  for (const Member& member : members_) {
    if (std::ranges::find(names, member.name) == names.end()) {
      throw invalid(fmt::format("{} has an unknown field `{:.64}`; it takes {}", what_, member.name,
                                fmt::join(names, ", ")));
    }
  }
}

Problem Object::wrong(std::string_view name, std::string_view expected) const {
  return invalid(fmt::format("`{}` in {} must be {}", name, what_, expected));
}

}  // namespace weir::json

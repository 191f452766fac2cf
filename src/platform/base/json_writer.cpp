#include <algorithm>
#include <cmath>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "platform/base/json.hpp"
#include "platform/base/json_plain.hpp"
#include "platform/base/utf8.hpp"

namespace weir::json {
namespace {

constexpr std::size_t usual_object_bytes = 127;

constexpr auto may_start_rewrite = [](char byte) {
  return (byte == '\n') | (byte == '\r') | (byte == '\xC2') | (byte == '\xE2');
};

}  // namespace

bool may_break_lines(std::string_view valid) { return has_byte(valid, may_start_rewrite); }

void append_one_line(std::string& out, std::string_view valid) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 5> rewrites{
      {{"\n", ""}, {"\r", ""}, {"\u0085", "\\u0085"}, {"\u2028", "\\u2028"}, {"\u2029", "\\u2029"}}};
  if (!may_break_lines(valid)) {
    out += valid;
    return;
  }
  while (!valid.empty()) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(valid, may_start_rewrite) - valid.begin());
    out += valid.substr(0, plain);
    valid.remove_prefix(plain);
    const auto* rewrite =
        std::ranges::find_if(rewrites, [&](auto pair) { return valid.starts_with(pair.first); });
    const std::string_view found = rewrite == rewrites.end() ? valid.substr(0, 1) : rewrite->first;
    out += rewrite == rewrites.end() ? found : rewrite->second;
    valid.remove_prefix(found.size());
  }
}

std::string one_line(std::string_view valid) {
  std::string line;
  append_one_line(line, valid);
  return line;
}

void append_quoted(std::string& out, std::string_view text) {
  if (!has_byte(text, is_special)) {
    (out += '"').append(text) += '"';
  } else {
    append_one_line(out, boost::json::serialize(boost::json::string_view{to_utf8(text)}));
  }
}

std::string quote(std::string_view text) {
  std::string quoted;
  append_quoted(quoted, text);
  return quoted;
}

void Writer::write_name(std::string_view name) {
  if (text_.size() > 1) {
    text_ += ',';
  } else if (text_.capacity() < usual_object_bytes) {
    text_.reserve(usual_object_bytes);
  }
  append_quoted(text_, name);
  text_ += ':';
}

void Writer::write(double number) { text_ += std::isfinite(number) ? fmt::to_string(number) : "null"; }

void Writer::write(Time time) {
  text_ += '"';
  append_time(text_, time);
  text_ += '"';
}

std::string array(std::span<const std::string> values) {
  return values.empty() ? "[]" : fmt::format("[{}]", fmt::join(values, ","));
}

}  // namespace weir::json

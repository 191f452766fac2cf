#include "cli/terminal.hpp"

#include <clocale>
#include <cstdio>
#include <cwchar>
#include <system_error>

#include <fmt/core.h>
#include <unicode/utf8.h>

namespace weir::cli {
namespace {

// Removes the first character of `rest`, and gives U+FFFD for bytes that are not one.
UChar32 take_character(std::string_view& rest) {
  std::size_t size = 0;
  UChar32 character = 0;
  // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
  U8_NEXT_OR_FFFD(reinterpret_cast<const std::uint8_t*>(rest.data()), size, rest.size(), character);
  rest.remove_prefix(size);
  return character;
}

// Text here is UTF-8 whatever the user's locale says.
std::size_t width_of(UChar32 character) {
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const outer = uselocale(utf8);
  const int width = wcwidth(character);
  uselocale(outer);
  return width < 0 ? 1 : static_cast<std::size_t>(width);
}

bool is_control(UChar32 character) { return character < 0x20 || (character >= 0x7F && character < 0xA0); }

// Line separators, and the marks that change the direction of writing.
bool rearranges(UChar32 character) {
  return (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::string_view before = text;
    const UChar32 character = take_character(text);
    if (character == '\t') {
      shown += ' ';
    } else if (character == '\n') {
      shown += "\\n";
    } else if (is_control(character)) {
      shown += fmt::format("\\x{:02x}", character);
    } else if (rearranges(character)) {
      shown += fmt::format("\\u{:04x}", character);
    } else {
      shown += character == 0xFFFD ? "\uFFFD" : before.substr(0, before.size() - text.size());
    }
  }
  return shown;
}

std::string printable_json(std::string_view json) {
  std::string shown;
  while (!json.empty()) {
    const std::string_view before = json;
    const UChar32 character = take_character(json);
    if (character < ' ') continue;  // Valid JSON has these only between tokens.
    if (is_control(character) || rearranges(character)) {
      shown += fmt::format("\\u{:04x}", character);
    } else {
      shown += before.substr(0, before.size() - json.size());
    }
  }
  return shown;
}

std::size_t columns(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += width_of(take_character(text));
  return width;
}

std::string fit(std::string_view text, std::size_t max_columns) {
  if (columns(text) <= max_columns) return std::string{text};
  if (max_columns == 0) return "";
  std::size_t size = 0, width = 0;
  for (std::string_view rest = text; (width += width_of(take_character(rest))) < max_columns;) {
    size = text.size() - rest.size();
  }
  return std::string{text.substr(0, size)} + "…";
}

std::string table(std::vector<std::vector<std::string>> rows) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t index = 0; index < row.size(); ++index) {
      row[index] = printable(row[index]);
      widths[index] = std::max(widths[index], columns(row[index]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t index = 0; index < row.size(); ++index) {
      line.append(row[index]).append(widths[index] - columns(row[index]) + 2, ' ');
    }
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error{errno, std::generic_category(), "cannot write the output"};
  }
}

}  // namespace weir::cli

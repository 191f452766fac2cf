#include "rules/failure_cause.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "platform/base/crypto.hpp"
#include "platform/base/text.hpp"
#include "platform/base/utf8.hpp"

namespace weir {
namespace {

constexpr std::size_t max_line_bytes = 2000, max_pattern_bytes = 200, max_code_digits = 3;
constexpr std::string_view word_breaks = " \t\r\"'`()[]{}<>,;=", sentence_marks = ".:!?";

bool names_a_code(std::string_view word) {
  static constexpr std::array<std::string_view, 9> names{"http",   "status", "code",     "error",   "errno",
                                                         "signal", "exit",   "answered", "returned"};
  return std::ranges::any_of(names, [&](std::string_view name) {
    return std::ranges::equal(word, name, {}, [](unsigned char letter) { return std::tolower(letter); });
  });
}

bool is_particular(std::string_view word, std::string_view word_before) {
  if (word.size() <= max_code_digits && parse_number<unsigned>(word) && names_a_code(word_before))
    return false;
  return word.find_first_of("0123456789/\\@") != std::string_view::npos;
}

std::string_view telling_line(std::string_view message) {
  if (message.starts_with("Traceback (")) return message.substr(message.rfind('\n') + 1);
  return take_until(message, '\n');
}

}  // namespace

std::string cause_pattern(std::string_view message) {
  std::string_view rest = trim(whole_characters(trim(telling_line(trim(message))), max_line_bytes));
  std::string pattern;
  for (std::string_view word_before; !rest.empty();) {
    std::string_view word = rest.substr(0, rest.find_first_of(word_breaks));
    word = word.substr(0, word.find_last_not_of(sentence_marks) + 1);
    if (word.empty()) {
      pattern += rest.front();
    } else {
      pattern += is_particular(word, word_before) ? "*" : word;
      word_before = word;
    }
    rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  return std::string{whole_characters(pattern, max_pattern_bytes)};
}

std::string cause_id(std::string_view type, std::string_view message) {
  return short_hash(std::string{type} + '\n' + cause_pattern(message), cause_id_letters);
}

}  // namespace weir

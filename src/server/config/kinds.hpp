#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "server/config/settings.hpp"

// The kinds of value that a setting may have: how each is read, bounded, written and described.
namespace weir::config {

template <typename Value>
struct Kind {
  std::string expected;  // Completes "must be …".
  std::function<std::optional<Value>(std::string_view)> parse;
  std::function<std::string(const Value&)> format;
};

namespace kind {

Kind<bool> flag();
Kind<std::int64_t> count(std::int64_t min, std::int64_t max = 1'000'000'000);
Kind<std::size_t> depth(std::size_t max);
Kind<double> number(double min, double max);
Kind<double> percentage();
Kind<Duration> duration(Duration min = 1ms);
Kind<std::size_t> size(std::size_t min = 1);
Kind<double> rate();
Kind<double> byte_rate();

Kind<std::string> text();
Kind<std::string> claim();
Kind<std::string> name();  // Of a user or a replica.
Kind<std::string> word();
Kind<std::string> key_prefix();
Kind<std::string> listen_address();
Kind<std::string> store_url();
Kind<std::string> postgres_url();
Kind<std::string> file_store();
Kind<std::string> http_url();
Kind<std::string> base_url();
Kind<std::string> url_or_file();
Kind<std::string> origin();
Kind<std::string> network();

template <typename Enum, std::size_t names_count>
Kind<Enum> choice(EnumNames<Enum, names_count> names) {
  return {names.choices(), [names](std::string_view given) { return names.find(given); },
          [names](Enum value) { return std::string{names[value]}; }};
}

// A value, or a word that stands for none.
template <typename Value>
Kind<std::optional<Value>> or_word(Kind<Value> kind, const char* word) {
  using Maybe = std::optional<Value>;
  return {kind.expected + ", or " + word,
          [parse = kind.parse, word](std::string_view given) -> std::optional<Maybe> {
            if (given == word) return std::make_optional<Maybe>();
            const Maybe value = parse(given);
            return value ? std::make_optional<Maybe>(value) : std::nullopt;
          },
          [format = kind.format, word](const Maybe& value) { return value ? format(*value) : word; }};
}

template <typename Value>
Kind<std::optional<Value>> or_off(Kind<Value> kind) {
  return or_word(std::move(kind), "off");
}

}  // namespace kind
}  // namespace weir::config

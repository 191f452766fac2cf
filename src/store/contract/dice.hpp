#pragma once

#include <initializer_list>
#include <optional>
#include <random>
#include <string>

namespace weir::contract {

// Choices that follow from a seed. The standard's distributions differ between libraries, so none is used.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : bits_{seed} {}

  std::size_t below(std::size_t limit) { return bits_() % limit; }
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(below(most - least + 1));
  }
  bool one_in(std::size_t times) { return below(times) == 0; }

  template <typename Range>
  const auto& among(const Range& choices) {
    return *std::next(std::begin(choices), static_cast<std::ptrdiff_t>(below(std::size(choices))));
  }
  template <typename T>
  std::optional<T> maybe(T value) {
    return one_in(2) ? std::optional{std::move(value)} : std::nullopt;
  }

  // Few, so that they meet, and awkward for keys, patterns and collations.
  std::string name() { return among(std::initializer_list<const char*>{"a", "B", "a b", "a:{b}*", "é%"}); }
  // Never empty, now and then long, and without a line feed.
  std::string bytes() {
    constexpr std::string_view awkward{"ab 01\0\r\xff\x1f\\'\"", 12};
    std::string text(one_in(40) ? 3000 : 0, 'x');
    for (std::size_t left = 1 + below(6); left > 0; --left) text += among(awkward);
    return text;
  }
  std::string bytes_or_none() { return one_in(5) ? "" : bytes(); }

 private:
  std::mt19937_64 bits_;
};

}  // namespace weir::contract

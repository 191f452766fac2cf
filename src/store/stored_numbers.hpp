#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "rules/numbers.hpp"

// Numbers are stored as little-endian doubles, which Lua reads in one call.
namespace weir {

static_assert(std::endian::native == std::endian::little);

template <std::size_t count>
void append_numbers(std::string& out, const std::array<std::int64_t, count>& numbers) {
  std::array<double, count> stored;
  std::ranges::transform(numbers, stored.begin(),
                         [](std::int64_t each) { return static_cast<double>(each); });
  out.append(std::bit_cast<std::array<char, sizeof stored>>(stored).data(), sizeof stored);
}

inline std::string encode_numbers(const Numbers& numbers) {
  std::string encoded;
  append_numbers(encoded, numbers);
  return encoded;
}

template <std::size_t count>
std::array<std::int64_t, count> read_numbers(std::string_view encoded) {
  std::array<double, count> stored{};
  encoded.copy(reinterpret_cast<char*>(stored.data()), sizeof stored);
  std::array<std::int64_t, count> numbers;
  std::ranges::transform(stored, numbers.begin(), [](double each) {
    // Damaged bytes may be any double, and the cast is defined only for some.
    return std::abs(each) < 0x1p63 ? static_cast<std::int64_t>(each) : 0;
  });
  return numbers;
}

inline Numbers decode_numbers(std::string_view encoded) { return read_numbers<Numbers{}.size()>(encoded); }

}  // namespace weir

#include "platform/base/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/format.h>

#include "platform/base/text.hpp"

namespace weir::units {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t worth;
};

// Formatters take the first unit that divides a value.
constexpr std::uint64_t second = 1'000'000;
constexpr auto time_units = std::to_array<Unit>({{"d", 86'400 * second},
                                                 {"h", 3600 * second},
                                                 {"m", 60 * second},
                                                 {"s", second},
                                                 {"ms", 1000},
                                                 {"us", 1},
                                                 {"min", 60 * second}});
constexpr auto size_units = std::to_array<Unit>({{"TiB", 1ULL << 40},
                                                 {"GiB", 1ULL << 30},
                                                 {"MiB", 1ULL << 20},
                                                 {"KiB", 1ULL << 10},
                                                 {"TB", 1'000'000'000'000},
                                                 {"GB", 1'000'000'000},
                                                 {"MB", 1'000'000},
                                                 {"kB", 1000},
                                                 {"B", 1},
                                                 {"", 1}});

// A double holds every whole number up to here, and so many microseconds (142 years) can be added to any
// clock's reading in nanoseconds.
constexpr double largest_quantity = 0x1p52;

constexpr std::string_view digits = "0123456789.";

std::string_view take_front(std::string_view& text, std::size_t count) {
  const std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}

std::optional<double> parse_amount(std::string_view text) {
  const auto amount = parse_number<double>(trim(text));
  if (!amount || !std::isfinite(*amount) || std::signbit(*amount)) return std::nullopt;
  return amount;
}

std::optional<double> parse_bytes(std::string_view text) {
  text = trim(text);
  const auto amount = parse_amount(take_front(text, text.find_first_not_of(digits)));
  const auto unit = std::ranges::find_if(size_units, [&](const Unit& candidate) {
    return boost::algorithm::iequals(candidate.name, trim(text));
  });
  if (!amount || unit == size_units.end()) return std::nullopt;
  const double bytes = *amount * static_cast<double>(unit->worth);
  return bytes <= largest_quantity ? std::optional{bytes} : std::nullopt;
}

std::string in_largest_unit(std::uint64_t amount, std::span<const Unit> units) {
  const auto unit = std::ranges::find_if(units, [&](const Unit& each) { return amount % each.worth == 0; });
  return fmt::format("{}{}", amount / unit->worth, unit->name);
}

// `period` is what follows the slash: "s" or "5s".
std::optional<double> per_second(std::optional<double> amount, std::string_view period) {
  auto span = parse_duration(period);
  if (!span) span = parse_duration(fmt::format("1{}", period));
  if (!amount || !span || *span == 0s) return std::nullopt;
  const double rate = *amount / to_seconds(*span);
  return rate <= largest_quantity ? std::optional{rate} : std::nullopt;
}

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  if (text == "0") return 0s;
  double total = 0;
  do {
    const auto amount = parse_amount(take_front(text, text.find_first_not_of(digits)));
    const auto unit =
        std::ranges::find(time_units, trim(take_front(text, text.find_first_of(digits))), &Unit::name);
    if (!amount || unit == time_units.end()) return std::nullopt;
    total += *amount * static_cast<double>(unit->worth);
  } while (!text.empty());
  if (total > largest_quantity) return std::nullopt;
  return Duration{std::llround(total)};
}

std::string format_duration(Duration span) {
  if (span < 0s) return "-" + format_duration(-span);
  return span == 0s ? "0s" : in_largest_unit(static_cast<std::uint64_t>(span.count()), time_units);
}

std::optional<std::size_t> parse_size(std::string_view text) {
  const auto bytes = parse_bytes(text);
  if (!bytes) return std::nullopt;
  return static_cast<std::size_t>(std::llround(*bytes));
}

std::string format_size(std::size_t bytes) { return bytes == 0 ? "0" : in_largest_unit(bytes, size_units); }

std::optional<double> parse_rate(std::string_view text) {
  const auto amount = parse_amount(take_until(text, '/'));
  return per_second(amount, text);
}

std::string format_rate(double per_second) {
  for (const auto& [unit, seconds] : {std::pair{"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86'400}}) {
    const double whole = std::round(per_second * seconds);
    if (whole / seconds == per_second) return fmt::format("{}/{}", whole, unit);
  }
  return fmt::format("{}/s", per_second);
}

std::optional<double> parse_byte_rate(std::string_view text) {
  const auto amount = parse_bytes(take_until(text, '/'));
  return per_second(amount, text);
}

std::string format_byte_rate(double bytes_per_second) {
  if (bytes_per_second == std::round(bytes_per_second))
    return format_size(static_cast<std::size_t>(bytes_per_second)) + "/s";
  // A size takes no exponent, and the longest double has under 400 characters without one.
  std::array<char, 400> text{};
  char* end = std::to_chars(text.begin(), text.end(), bytes_per_second, std::chars_format::fixed).ptr;
  return std::string{text.begin(), end} + "B/s";
}

std::optional<double> parse_percentage(std::string_view text) {
  text = trim(text);
  if (text == "0") return 0;
  if (!text.ends_with('%')) return std::nullopt;
  const auto amount = parse_amount(text.substr(0, text.size() - 1));
  return amount ? std::optional{*amount / 100} : std::nullopt;
}

std::string format_percentage(double fraction) { return fmt::format("{:.12g}%", fraction * 100); }

}  // namespace weir::units

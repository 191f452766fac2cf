#include "server/config/kinds.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "platform/base/problem.hpp"
#include "platform/base/units.hpp"
#include "platform/net/ip.hpp"
#include "platform/net/url.hpp"
#include "rules/user.hpp"
#include "server/config/secrets.hpp"

namespace weir::config::kind {
namespace {

bool names_postgres(std::string_view url) {
  return url.starts_with("postgres://") || url.starts_with("postgresql://");
}

template <typename Value>
Kind<Value> bounded(Kind<Value> kind, Value min, Value max) {
  kind.parse = [parse = kind.parse, min, max](std::string_view given) {
    const auto value = parse(given);
    return value && *value >= min && *value <= max ? value : std::nullopt;
  };
  return kind;
}

template <typename Number>
Kind<Number> plain_number(std::string_view noun, Number min, Number max) {
  return bounded<Number>({fmt::format("{} from {} to {}", noun, min, max), parse_number<Number>,
                          [](Number value) { return fmt::format("{}", value); }},
                         min, max);
}

Kind<std::string> text_that(std::string expected, bool (*is_valid)(std::string_view)) {
  return {std::move(expected),
          [is_valid](std::string_view given) {
            return is_valid(given) ? std::optional<std::string>{given} : std::nullopt;
          },
          [](const std::string& value) { return value; }};
}

bool is_word(std::string_view given) {
  return !given.empty() &&
         std::ranges::all_of(given, [](char letter) { return letter > ' ' && letter <= '~'; });
}

bool is_http_url(std::string_view given) {
  const auto url = net::Url::parse(given);
  return url && url->is_http();
}

// One a day: anything slower would overflow the arithmetic of waits.
constexpr double slowest_rate = 1.0 / 86'400, fastest_rate = 1e15;

}  // namespace

Kind<bool> flag() {
  return {"true or false",
          [](std::string_view given) -> std::optional<bool> {
            if (given == "true" || given == "on" || given == "1") return true;
            if (given == "false" || given == "off" || given == "0") return false;
            return std::nullopt;
          },
          [](bool value) { return value ? "true" : "false"; }};
}

Kind<std::int64_t> count(std::int64_t min, std::int64_t max) {
  return plain_number("a whole number", min, max);
}

Kind<std::size_t> depth(std::size_t max) { return plain_number<std::size_t>("a whole number", 1, max); }

Kind<double> number(double min, double max) { return plain_number("a number", min, max); }

Kind<double> percentage() {
  return bounded<double>({"a percentage from 1% to 100%", units::parse_percentage, units::format_percentage},
                         0.01, 1);
}

Kind<Duration> duration(Duration min) {
  std::string expected = "a duration with its unit, such as 500ms, 30s or 3d";
  if (min > 0s) expected += fmt::format(" (at least {})", units::format_duration(min));
  return bounded<Duration>({expected, units::parse_duration, units::format_duration}, min,
                           std::chrono::years{100});
}

Kind<std::size_t> size(std::size_t min) {
  std::string expected = "a size such as 64KiB or 4MiB";
  if (min > 0) expected += fmt::format(" (at least {})", units::format_size(min));
  return bounded<std::size_t>({expected, units::parse_size, units::format_size}, min, SIZE_MAX);
}

Kind<double> rate() {
  return bounded<double>({"a rate above zero, such as 10/s or 600/m", units::parse_rate, units::format_rate},
                         slowest_rate, fastest_rate);
}

Kind<double> byte_rate() {
  return bounded<double>(
      {"a rate such as 4MiB/s (at least 1B/s)", units::parse_byte_rate, units::format_byte_rate}, 1,
      fastest_rate);
}

Kind<std::string> text() {
  return text_that("text", [](std::string_view given) { return !given.empty(); });
}

Kind<std::string> claim() { return text_that("the name of a claim", is_word); }

Kind<std::string> name() {
  return text_that("a name of at most 256 bytes, without control characters", [](std::string_view given) {
    try {
      check_name("name", given);
      return true;
    } catch (const Problem&) {
      return false;
    }
  });
}

Kind<std::string> word() { return text_that("ASCII text without spaces", is_word); }

// Braces would choose a Redis Cluster slot, and the rest are wildcards in a key pattern.
Kind<std::string> key_prefix() {
  return text_that("ASCII text without spaces, braces, brackets, * or ?", [](std::string_view given) {
    return is_word(given) && given.find_first_of("{}[]*?\\") == std::string_view::npos;
  });
}

Kind<std::string> listen_address() {
  return text_that("HOST:PORT, such as 0.0.0.0:7480 or [::]:7480", [](std::string_view given) {
    const std::size_t colon = given.rfind(':');
    return colon != std::string_view::npos && given.find('/') == std::string_view::npos &&
           parse_number<std::uint16_t>(given.substr(colon + 1));
  });
}

// The stores read the rest of their URLs, which may list many hosts.
Kind<std::string> store_url() {
  return text_that(
      "sqlite:PATH, or a URL of postgres://, redis://, rediss://, redis+sentinel:// or redis+cluster://",
      [](std::string_view given) {
        const bool is_redis = given.starts_with("redis") && given.find("://") != given.npos;
        return is_redis || names_postgres(given) || sqlite_path(given);
      });
}

Kind<std::string> postgres_url() { return text_that("a URL of postgres://", names_postgres); }

Kind<std::string> file_store() {
  return text_that("a folder, or s3://BUCKET/PREFIX in letters, digits, `-`, `_`, `.` and `/`",
                   [](std::string_view given) {
                     if (!given.starts_with(s3_scheme)) return given.find("://") == std::string_view::npos;
                     given.remove_prefix(s3_scheme.size());
                     return !given.empty() && !given.starts_with('/') &&
                            std::ranges::all_of(given, [](unsigned char c) {
                              return std::isalnum(c) || c == '-' || c == '_' || c == '.' || c == '/';
                            });
                   });
}

Kind<std::string> http_url() { return text_that("an http:// or https:// URL", is_http_url); }

Kind<std::string> base_url() {
  Kind<std::string> kind =
      text_that("an http:// or https:// URL without a query", [](std::string_view given) {
        return is_http_url(given) && given.find_first_of("?#") == std::string_view::npos;
      });
  kind.parse = [parse = kind.parse](std::string_view given) {
    return parse(given.substr(0, given.find_last_not_of('/') + 1));
  };
  return kind;
}

Kind<std::string> url_or_file() {
  return text_that("an http:// or https:// URL, or a file's path", [](std::string_view given) {
    return is_http_url(given) || given.find("://") == std::string_view::npos;
  });
}

// Held as a browser sends it: in lower case, with no default port and no slash at the end.
Kind<std::string> origin() {
  Kind<std::string> kind = text();
  kind.expected = "an origin such as https://app.example.com, or *";
  kind.parse = [](std::string_view given) -> std::optional<std::string> {
    if (given == "*" || given == "null") return std::string{given};
    const auto url = net::Url::parse(given);
    if (!url || url->target() != "/" || url->host.find('*') != std::string::npos) return std::nullopt;
    std::string sent = url->origin();
    std::ranges::transform(sent, sent.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return sent;
  };
  return kind;
}

Kind<std::string> network() {
  return text_that("an address or a range, such as 10.0.0.0/8",
                   [](std::string_view given) { return net::Cidr::parse(given).has_value(); });
}

}  // namespace weir::config::kind

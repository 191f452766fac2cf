#include "store/postgres/failure.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/base/text.hpp"

namespace weir::postgres {
namespace {

// libpq gives a line for each host, and indents its advice under that.
std::string without_advice(std::string_view message) {
  std::string lines;
  while (!message.empty()) {
    const std::string_view line = take_until(message, '\n');
    if (!line.empty() && !line.starts_with('\t') && lines.find(line) == std::string::npos)
      lines.append(lines.empty() ? "" : "; ").append(line);
  }
  return lines;
}

}  // namespace

Failure::Failure(std::string_view cause, Kind kind)
    : Problem{store_problem(kind == Kind::full ? "store_full" : "store_unavailable",
                            "cannot use PostgreSQL: " + without_advice(cause))},
      kind{kind} {}

// The codes are those of PostgreSQL's manual, appendix A.
Failure Failure::of_statement(std::string_view sqlstate, std::string_view message) {
  if (sqlstate == "53100") return Failure{fmt::format("its disk is full ({})", message), Kind::full};
  if (sqlstate == "25006") return Failure{fmt::format("it is read-only ({})", message), Kind::read_only};
  if (sqlstate == "55P03") return Failure{"another transaction has held a lock for too long", Kind::locked};
  const bool is_lasting = sqlstate.starts_with("42") || sqlstate.starts_with("3F");
  return Failure{message, is_lasting ? Kind::lasting : Kind::passing};
}

Failure Failure::of_connecting(std::string_view message) {
  static constexpr std::array signs{"authentication failed", "no password supplied", "does not exist",
                                    "pg_hba.conf",           "certificate",          "does not support SSL",
                                    "permission denied for", "not permitted to log", "invalid "};
  const bool is_lasting =
      std::ranges::any_of(signs, [&](const char* sign) { return message.find(sign) != message.npos; });
  return Failure{message, is_lasting ? Kind::lasting : Kind::passing};
}

}  // namespace weir::postgres

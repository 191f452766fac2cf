#include "store/postgres/url.hpp"

#include <memory>

#include <fmt/format.h>
#include <libpq-fe.h>

#include "platform/base/text.hpp"

namespace weir::postgres {
namespace {

// A password with a bare @ or / spills into these, and errors quote them.
bool may_hold_password(std::string_view keyword, std::string_view value) {
  if (keyword == "port") return value.find_first_not_of("0123456789,") != value.npos;
  return (keyword == "host" || keyword == "dbname") && value.find('@', 1) != value.npos;
}

}  // namespace

ConnectionParameters parse_url(const std::string& url, std::string_view setting, Duration timeout) {
  const auto refuse = [&](std::string_view cause) {
    return std::runtime_error{
        fmt::format("`{}` is not a PostgreSQL URL: {}. In a password, write @ as %40, / as %2F and % as %25",
                    setting, cause)};
  };
  char* error = nullptr;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options{
      PQconninfoParse(url.c_str(), &error), PQconninfoFree};
  const std::unique_ptr<char, decltype(&PQfreemem)> message{error, PQfreemem};
  if (!options) {
    // What libpq quotes may be the password.
    std::string_view cause = message ? message.get() : "";
    cause = trim(take_until(cause, '"'));
    throw refuse(cause.substr(0, cause.find_last_not_of(':') + 1));
  }

  ConnectionParameters parameters;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    if (may_hold_password(option->keyword, option->val))
      throw refuse(fmt::format("its {} is malformed", option->keyword));
    parameters[option->keyword] = option->val;
  }
  // A standby's answers may be stale. A lone primary that is read-only can still serve reads.
  const bool has_choice = parameters.contains("host") && parameters["host"].find(',') != std::string::npos;
  parameters.try_emplace("target_session_attrs", has_choice ? "read-write" : "primary");
  parameters.try_emplace("connect_timeout",
                         std::to_string(std::chrono::ceil<std::chrono::seconds>(timeout).count()));
  parameters.try_emplace("fallback_application_name", "weir");
  parameters.try_emplace("client_encoding", "UTF8");
  return parameters;
}

}  // namespace weir::postgres

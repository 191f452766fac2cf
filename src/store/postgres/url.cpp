#include "store/postgres/url.hpp"

#include <memory>

#include <fmt/format.h>
#include <libpq-fe.h>

#include "platform/base/text.hpp"

namespace weir::postgres {
namespace {

// A password with a bare @ or / spills into the host, the port or the database, and errors quote those.
bool has_stray_at_sign(std::string_view url) {
  url.remove_prefix(std::min(url.size(), url.find("://") + 3));
  const std::size_t first = url.find_first_of("@/");
  if (first == std::string_view::npos) return false;
  url.remove_prefix(first + 1);
  return take_until(url, '?').find('@') != std::string_view::npos;
}

}  // namespace

ConnectionParameters parse_url(const std::string& url, std::string_view setting, Duration timeout) {
  const auto refuse = [&](std::string_view cause) {
    return std::runtime_error{
        fmt::format("`{}` is not a PostgreSQL URL: {}. In a password, write @ as %40, / as %2F and % as %25",
                    setting, cause)};
  };
  if (has_stray_at_sign(url)) throw refuse("it has an @ after its host has begun");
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
    // It is the start of a password that has a / and then a ?.
    if (option->keyword == std::string_view{"port"} &&
        std::string_view{option->val}.find_first_not_of("0123456789,") != std::string_view::npos)
      throw refuse("its port is not a number");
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

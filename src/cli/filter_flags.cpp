#include "cli/filter_flags.hpp"

#include <fmt/format.h>

#include "platform/base/json.hpp"
#include "platform/base/units.hpp"
#include "platform/runtime/world.hpp"
#include "rules/job.hpp"

namespace weir::cli {
namespace {

std::optional<std::string> time_meant(const std::optional<std::string>& text, std::string_view flag) {
  if (!text || parse_time(*text)) return text;
  if (const auto ago = units::parse_duration(*text)) return format_time(std::max(wall_now() - *ago, Time{}));
  throw Failure{exit_usage,
                fmt::format("{} must be a time such as 2030-01-31T12:00:00Z, or an age such as 2h", flag)};
}

net::Fields texts_of(const FilterFlags& flags) {
  net::Fields texts;
  const auto add = [&](const char* name, const std::optional<std::string>& text) {
    if (text && text->empty()) throw Failure{exit_usage, fmt::format("--{} is empty", name)};
    if (text) texts.emplace_back(name, *text);
  };
  add("user", flags.user);
  // With a user, an empty one says that they have none.
  add("tenant", flags.user && flags.tenant == "" ? std::nullopt : flags.tenant);
  add("type", flags.type);
  add("status", flags.status);
  add("waiting_for", flags.waiting_for);
  add("ref", flags.ref);
  add("parent", flags.parent);
  add("cause", flags.cause);
  add("since", time_meant(flags.since, "--since"));
  add("until", time_meant(flags.until, "--until"));
  for (const std::string& tag : flags.tags) add("tag", tag);
  return texts;
}

std::vector<std::pair<std::string, bool>> switches_of(const FilterFlags& flags) {
  if (flags.ended && flags.unfinished) throw Failure{exit_usage, "give --ended or --unfinished, not both"};
  if (flags.retried && flags.unretried) throw Failure{exit_usage, "give --retried or --unretried, not both"};
  std::vector<std::pair<std::string, bool>> switches;
  if (flags.user && !flags.tenant && flags.any_tenant) switches.emplace_back("any_tenant", true);
  if (flags.dead) switches.emplace_back("dead", true);
  if (flags.undelivered) switches.emplace_back("undelivered", true);
  if (flags.ended || flags.unfinished) switches.emplace_back("ended", flags.ended);
  if (flags.retried || flags.unretried) switches.emplace_back("retried", flags.retried);
  return switches;
}

}  // namespace

std::vector<Option> FilterFlags::options() {
  return {
      {"--user", "USER",
       any_tenant ? "Only this user's, in any tenant unless --tenant is given" : "Only this user's", &user},
      {"--tenant", "TENANT", "Only this tenant's", &tenant},
      {"--type", "TYPE", "Only of this type", &type},
      {.name = "--status",
       .value = "STATUS",
       .help = "Only in this status",
       .into = &status,
       .choices = {statuses.names.begin(), statuses.names.end()}},
      {.name = "--waiting-for",
       .value = "WHAT",
       .help = "Only those that wait for this; input is a person's answer",
       .into = &waiting_for,
       .choices = {waits.names.begin(), waits.names.end()}},
      {"--tag", "TAG", "Only with this tag. May be repeated", &tags},
      {"--ref", "LABEL", "Only with this label", &ref},
      {"--parent", "JOB", "Only this job's children", &parent},
      {"--cause", "CAUSE", "Only the failures that `weir failures` lists under this cause", &cause},
      {"--since", "TIME", "Only those submitted since this time, or this long ago", &since},
      {"--until", "TIME", "Only those submitted before this time, or this long ago", &until},
      {"--ended", "", "Only those that have ended", &ended},
      {"--unfinished", "", "Only those that have not ended", &unfinished},
      {"--retried", "", "Only those that have been retried", &retried},
      {"--unretried", "", "Only those that have not been retried", &unretried},
      {"--dead", "", "Only those that ran out of attempts", &dead},
      {"--undelivered", "", "Only those whose end or question a webhook has failed to take", &undelivered}};
}

net::Fields FilterFlags::as_query() const {
  net::Fields query = texts_of(*this);
  for (const auto& [name, is_on] : switches_of(*this)) query.emplace_back(name, is_on ? "true" : "false");
  return query;
}

std::string FilterFlags::as_json() const {
  json::Writer filter;
  for (const auto& [name, text] : texts_of(*this)) {
    if (name != "tag") filter.add(name, text);
  }
  for (const auto& [name, is_on] : switches_of(*this)) filter.add(name, is_on);
  if (!tags.empty()) filter.add("tag", tags);
  return filter.finish();
}

}  // namespace weir::cli

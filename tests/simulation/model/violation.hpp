#pragma once

#include <functional>

#include <fmt/core.h>

namespace weir::model {

// What the model checks. A violation is reported under one of these.
namespace property {
inline constexpr std::string_view durability = "what is acknowledged is stored", one_end = "a job ends once",
                                  life_cycle = "a job follows its life cycle",
                                  one_attempt = "one attempt acts at a time",
                                  delivery = "a reader gets each event once and in order",
                                  progress = "a reader gets the newest progress and no flood",
                                  promptness = "no reader is delayed",
                                  memory = "memory stays under its ceilings",
                                  sessions = "an MCP session outlives its replica",
                                  refusals = "Weir says why it refuses", long_work = "long work resumes",
                                  limits = "no limit is passed", privacy = "no user sees another's data",
                                  searches = "a search finds the jobs that match",
                                  operations = "an operation reaches and counts each of its jobs",
                                  files = "a file lasts as long as its job",
                                  traces = "a job stays in its trace",
                                  recovery = "all settles once the faults stop";
}

// Ends the run. It is no exception, since the code under test would catch that.
inline std::function<void(std::string_view property, const std::string& detail)> on_violation;

template <typename... Arguments>
void require(bool holds, std::string_view property, fmt::format_string<const Arguments&...> detail,
             const Arguments&... arguments) {
  if (!holds) on_violation(property, fmt::vformat(detail, fmt::make_format_args(arguments...)));
}

}  // namespace weir::model

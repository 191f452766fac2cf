#include <cstdio>

#include <fmt/core.h>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "platform/base/problem.hpp"
#include "platform/log/log.hpp"
#include "server/config/environment.hpp"

// jemalloc's options. Each thread keeps enough small freed blocks for all the requests of a loop's turn. It
// keeps no large ones, which would be megabytes after a flood.
extern "C" {
const char* malloc_conf = "tcache_max:2048,tcache_nslots_small_min:100";
}

namespace {

using namespace weir::cli;

ExitCode exit_code_for(const weir::Problem& problem) {
  if (problem.status == 401 || problem.status == 403) return exit_not_allowed;
  if (problem.status == 429 || problem.status == 503) return exit_try_later;
  return problem.status < 500 ? exit_bad_input : exit_unreachable;
}

int complain(ExitCode code, std::string_view message) {
  weir::log::flush();
  std::fputs(fmt::format("weir: {}\n", printable(message)).c_str(), stderr);
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return dispatch(program(), std::vector<std::string>{argv + 1, argv + argc});
  } catch (const Failure& failure) {
    return complain(failure.code, failure.what());
  } catch (const weir::config::Error& error) {
    return complain(exit_bad_settings, error.what());
  } catch (const weir::Problem& problem) {
    return complain(exit_code_for(problem),
                    problem.detail + (problem.hint.empty() ? "" : ". ") + problem.hint);
  } catch (const std::exception& error) {
    return complain(exit_error, error.what());
  }
}

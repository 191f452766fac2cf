#include <span>

#include <fmt/core.h>

#include "batch.hpp"

namespace {

using weir::simulator::Batch;

constexpr const char* usage = R"(usage: simulator [OPTION...] SEEDS...
  SEEDS          a seed, or FIRST-LAST
  --processes N  how many seeds run at once
  --faults       print how many faults of each kind struck
  --timeline     print what happens
  --log          print the replicas' and workers' own log on stderr
)";

bool add_seeds(Batch& batch, std::string_view range) {
  const auto first = weir::parse_number<std::uint32_t>(weir::take_until(range, '-'));
  const auto last = range.empty() ? first : weir::parse_number<std::uint32_t>(range);
  if (!first || last < first) return false;
  for (std::uint64_t seed = *first; seed <= *last; ++seed) batch.seeds.push_back(seed);
  return true;
}

std::optional<Batch> read_arguments(std::span<char*> arguments) {
  Batch batch;
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    const std::string_view argument = arguments[index];
    if (argument == "--timeline") {
      batch.shows_timeline = true;
    } else if (argument == "--log") {
      batch.shows_log = true;
    } else if (argument == "--faults") {
      batch.shows_faults = true;
    } else if (argument == "--processes" && index + 1 < arguments.size()) {
      batch.processes = weir::parse_number<std::size_t>(arguments[++index]).value_or(0);
    } else if (!add_seeds(batch, argument)) {
      return std::nullopt;
    }
  }
  if (batch.seeds.empty() || batch.processes == 0) return std::nullopt;
  return batch;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): in a seed's process, std::terminate reports it as the verdict.
int main(int count, char** arguments) {
  const auto batch = read_arguments({arguments, static_cast<std::size_t>(count)});
  if (batch) return run_batch(*batch) ? 0 : 1;
  std::fputs(usage, stderr);
  return 64;
}

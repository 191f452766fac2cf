#include "harness/timeline.hpp"

namespace weir::simulator {

void Timeline::show(std::string_view who, std::string_view what) const {
  fmt::print("{:10.6f}  {:<12} {}\n", to_seconds(simulation_.elapsed()), who, what);
  std::fflush(stdout);  // The run may crash.
}

void Timeline::add_to_digest(std::string_view bytes) {
  constexpr std::uint64_t odd_multiplier = 0x9E3779B97F4A7C15;
  const auto moment = static_cast<std::uint64_t>(simulation_.elapsed().count());
  digest_ = (digest_ + moment) * odd_multiplier + std::hash<std::string_view>{}(bytes);
}

}  // namespace weir::simulator

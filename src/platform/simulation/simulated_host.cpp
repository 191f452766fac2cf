#include "platform/simulation/simulated_host.hpp"

#include "platform/simulation/simulation.hpp"

namespace weir {
namespace {

constexpr Time first_day = std::chrono::sys_days{std::chrono::year{2030} / 1 / 1};
constexpr Duration uptime = 24h;

}  // namespace

void SimulatedHost::freeze(Duration span) {
  frozen_until_ = std::max(frozen_until_, simulation_.elapsed() + span);
}

void SimulatedHost::suspend(Duration span) {
  slept_ += std::chrono::floor<Duration>(span * rate_);
  frozen_until_ = std::max(frozen_until_, simulation_.elapsed()) + span;
}

bool SimulatedHost::is_frozen() const { return simulation_.elapsed() < frozen_until_; }

Duration SimulatedHost::elapsed() const {
  return std::chrono::floor<Duration>(simulation_.elapsed() * rate_);
}

Duration SimulatedHost::true_time_of(Instant instant) const {
  const Instant now = steady_now();
  if (instant <= now) return simulation_.elapsed();
  return simulation_.elapsed() + std::chrono::ceil<Duration>((instant - now) / rate_);
}

Time SimulatedHost::wall_now() const { return first_day + elapsed() + wall_offset_; }
Instant SimulatedHost::steady_now() const { return Instant{uptime + elapsed() - slept_}; }
BootTime SimulatedHost::boot_now() const { return BootTime{uptime + elapsed()}; }
std::uint64_t SimulatedHost::random_word() { return simulation_.random_(); }
net::Network* SimulatedHost::network() { return simulation_.network(); }

std::unique_ptr<Loop> SimulatedHost::start_loop(const char* /*name*/) {
  return simulation_.start_loop_on(*this);
}

}  // namespace weir

#pragma once

#include "platform/runtime/loop.hpp"

namespace weir {

class Simulation;

// One process of a simulation, on a machine of its own: it has its own clocks, and can stop while the others
// go on. It must outlive its loops.
class SimulatedHost final : public World {
 public:
  // Its clocks gain `drift` seconds in a second, or lose them if that is negative.
  explicit SimulatedHost(Simulation& simulation, double drift = 0)
      : simulation_{simulation}, rate_{1 + drift} {}
  SimulatedHost(const SimulatedHost&) = delete;

  // Nothing runs for so long, as after SIGSTOP.
  void freeze(Duration span);
  // The same for a machine that sleeps, whose steady clock stops too.
  void suspend(Duration span);
  // Nothing of it runs again, and nothing is unwound. So what lived in it can never be destroyed.
  void kill() { is_dead_ = true; }
  void step_wall_clock(Duration step) { wall_offset_ += step; }
  void set_memory_in_use(std::size_t bytes) { memory_in_use_ = bytes; }

  [[nodiscard]] bool is_dead() const { return is_dead_; }
  [[nodiscard]] bool is_frozen() const;

  [[nodiscard]] Time wall_now() const override;
  [[nodiscard]] Instant steady_now() const override;
  [[nodiscard]] BootTime boot_now() const override;
  std::uint64_t random_word() override;
  std::unique_ptr<Loop> start_loop(const char* name) override;
  net::Network* network() override;
  [[nodiscard]] Duration cpu_time() const override { return {}; }
  [[nodiscard]] std::size_t memory_in_use() const override { return memory_in_use_; }

 private:
  friend class Simulation;

  // Since the simulation began, by this host's clock.
  [[nodiscard]] Duration elapsed() const;
  // The simulation's time at which the steady clock will show that instant, if the host does not sleep.
  [[nodiscard]] Duration true_time_of(Instant instant) const;

  Simulation& simulation_;
  double rate_;
  Duration wall_offset_{}, slept_{}, frozen_until_{};
  std::size_t memory_in_use_ = 0;
  bool is_dead_ = false;
};

}  // namespace weir

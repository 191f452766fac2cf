#include "platform/simulation/simulation.hpp"

#include <stdexcept>

namespace weir {
namespace {

// Each step takes a moment, as code that waits for the clock to pass a deadline expects.
constexpr Duration time_of_a_step = 1us;
constexpr Duration longest_run = 24h * 31;

}  // namespace

class Simulation::SimulatedLoop final : public Loop {
 public:
  SimulatedLoop(Simulation& simulation, SimulatedHost& host)
      : Loop{host}, simulation_{simulation}, host_{host} {}
  ~SimulatedLoop() override {
    std::erase_if(simulation_.agenda_, [this](const auto& entry) { return entry.second.loop == this; });
  }

  void post(std::function<void()> work) override { add(simulation_.elapsed_, std::move(work)); }

  // Of work that has just been taken from the agenda.
  void perform(std::function<void()> work) {
    if (!work) timer_.reset();
    if (host_.is_dead()) return;
    if (host_.is_frozen()) return add(host_.frozen_until_, std::move(work));
    const Scope scope{*this};
    work ? work() : on_timer();
  }

 private:
  void set_timer(Instant when) override {
    if (timer_) simulation_.agenda_.erase(*timer_);
    add(host_.true_time_of(when), nullptr);
  }

  void add(Duration due, std::function<void()> work) {
    const bool is_timer = !work;
    const auto entry = simulation_.agenda_.emplace(due, Work{this, std::move(work)});
    if (is_timer) timer_ = entry;
  }

  Simulation& simulation_;
  SimulatedHost& host_;
  std::optional<Agenda::iterator> timer_;
};

std::unique_ptr<Loop> Simulation::start_loop_on(SimulatedHost& host) {
  return std::make_unique<SimulatedLoop>(*this, host);
}

void Simulation::run_until_done(Loop& loop, Task<> task) {
  const Duration deadline = elapsed_ + longest_run;
  {
    const Loop::Scope scope{loop};
    main_.start(std::move(task));
  }
  while (main_.running() > 0) {
    if (agenda_.empty() || agenda_.begin()->first > deadline)
      throw std::logic_error{"the simulated task will never end"};
    const auto next = agenda_.extract(agenda_.begin());
    elapsed_ = std::max(next.key(), elapsed_ + time_of_a_step);
    next.mapped().loop->perform(std::move(next.mapped().run));
  }
}

}  // namespace weir

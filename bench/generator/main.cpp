// Loads any server that takes events by POST and streams them out; bench/lib/generator.mjs drives it.
// It reads a Plan as one line of JSON, opens the streams and prints "open". At the next line of input it
// publishes, and once every reader has every event it prints what it measured.
#include <algorithm>
#include <deque>
#include <iostream>

#include "parties.hpp"
#include "platform/base/json.hpp"
#include "platform/runtime/world.hpp"

namespace weir::generator {
namespace {

constexpr int patience_ms = 60'000;
constexpr std::int64_t streams_opening_at_once = 200;
constexpr std::size_t event_bytes = 200;

struct Plan {
  explicit Plan(const json::Object& plan)
      : port{static_cast<std::uint16_t>(plan.integer("port").value())},
        subscribe{plan.strings("subscribe").value()},
        publish{plan.strings("publish").value()},
        before{plan.required_string("before")},
        after{plan.required_string("after")},
        readers{plan.integer("readers").value()},
        connections{plan.integer("connections").value()},
        bursts{plan.integer("bursts").value()},
        requests{plan.integer("requests").value()},
        batch{plan.integer("batch").value()},
        rate{plan.integer("rate")},
        warm_up{plan.integer("warm_up").value()} {}

  std::uint16_t port;
  std::vector<std::string> subscribe, publish;  // For each channel: a request, and a head that lacks its end.
  std::string before, after;                    // What surrounds each event in a body.
  std::int64_t readers;                         // Of each channel.
  std::int64_t connections;                     // Each publishes to its own channels in turn.
  std::int64_t bursts, requests, batch;         // So many bursts, of so many requests, of so many events.
  std::optional<std::int64_t> rate;             // Bursts a second. Without it, as fast as they are delivered.
  std::int64_t warm_up;                         // So many deliveries come before any whose lag counts.
};

class Run {
 public:
  explicit Run(Plan plan) : plan_{std::move(plan)}, published_(plan_.publish.size()) {}

  void open_streams() {
    for (const std::string& request : plan_.subscribe) {
      for (std::int64_t left = plan_.readers; left > 0; --left) {
        poller_.add(subscribers_.emplace_back(plan_.port, request, tally_));
        while (std::ssize(subscribers_) - tally_.opened >= streams_opening_at_once) await_input();
      }
    }
    while (tally_.opened < std::ssize(subscribers_)) await_input();
  }

  std::string measure() {
    std::vector<std::int64_t> next_burst;
    while (std::ssize(publishers_) < plan_.connections) {
      next_burst.push_back(std::ssize(publishers_));
      poller_.add(publishers_.emplace_back(plan_.port));
    }
    start_ = steady_now();
    for (Instant progressed = start_; tally_.delivered < plan_.bursts * burst_deliveries();) {
      for (std::size_t index = 0; index < publishers_.size(); ++index) {
        if (publish_if_due(publishers_[index], next_burst[index])) next_burst[index] += plan_.connections;
      }
      // Keeping to a rate needs a finer clock than epoll's timeout.
      if (poller_.poll(plan_.rate ? 0 : patience_ms)) progressed = steady_now();
      if (tally_.delivered <= plan_.warm_up) tally_.lags_us.clear();
      if (steady_now() - progressed >= 1ms * patience_ms) throw stalled();
    }
    const std::chrono::duration<double> elapsed = steady_now() - start_;
    std::ranges::sort(tally_.lags_us);
    return json::Writer{}
        .add("seconds", elapsed.count())
        .add("deliveries", tally_.delivered)
        .add("p99_us", tally_.lags_us.at(tally_.lags_us.size() * 99 / 100))
        .finish();
  }

 private:
  [[nodiscard]] std::int64_t burst_deliveries() const { return plan_.requests * plan_.batch * plan_.readers; }

  bool publish_if_due(Publisher& publisher, std::int64_t burst) {
    if (burst >= plan_.bursts || !publisher.idle()) return false;
    // Lag counts from when a burst was due, so a server that holds the generator up is charged for it.
    const Instant now = steady_now();
    const Instant due = plan_.rate ? start_ + std::chrono::nanoseconds{1s} * burst / *plan_.rate : now;
    const std::int64_t undelivered = bursts_sent_ - tally_.delivered / burst_deliveries();
    if (plan_.rate ? due > now : undelivered >= 2 * plan_.connections) return false;

    const std::size_t channel = burst % plan_.publish.size();
    requests_.clear();
    for (std::int64_t request = 0; request < plan_.requests; ++request) {
      const std::size_t length = plan_.batch * (plan_.before.size() + event_bytes + plan_.after.size());
      requests_.append(plan_.publish[channel]).append("Content-Length: ");
      requests_.append(std::to_string(length)).append("\r\n\r\n");
      for (std::int64_t event = 0; event < plan_.batch; ++event) {
        append_event(requests_ += plan_.before, published_[channel]++, due, event_bytes);
        requests_ += plan_.after;
      }
    }
    publisher.publish(requests_, plan_.requests);
    ++bursts_sent_;
    return true;
  }

  void await_input() {
    if (!poller_.poll(patience_ms)) throw stalled();
  }

  [[nodiscard]] std::runtime_error stalled() const {
    return std::runtime_error{
        fmt::format("the server fell silent with {} streams open and {} of {} events delivered",
                    tally_.opened, tally_.delivered, bursts_sent_ * burst_deliveries())};
  }

  Plan plan_;
  Poller poller_;
  Tally tally_;
  std::deque<Subscriber> subscribers_;
  std::deque<Publisher> publishers_;
  std::vector<std::int64_t> published_;  // By channel.
  std::string requests_;
  std::int64_t bursts_sent_ = 0;
  Instant start_;
};

}  // namespace
}  // namespace weir::generator

int main() try {
  std::string line;
  std::getline(std::cin, line);
  weir::generator::Run run{weir::generator::Plan{weir::json::Object{line}}};
  run.open_streams();
  std::cout << "open\n" << std::flush;
  if (std::getline(std::cin, line)) std::cout << run.measure() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

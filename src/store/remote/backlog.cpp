#include "store/remote/backlog.hpp"

#include "platform/runtime/world.hpp"

namespace weir::remote {
namespace {

// Room for reads and essential writes beyond the write queue, however small that is set: one scan alone is an
// operation for each partition.
constexpr std::size_t reserve = 10'000;
constexpr auto relaxed = std::memory_order_relaxed;

}  // namespace

Problem store_busy() { return store_problem("store_busy", "too much is already waiting for the store"); }

Backlog::Ticket::Ticket(Backlog& backlog, Access access, std::size_t bytes)
    : backlog_{backlog}, bytes_{bytes}, is_write_{access != Access::read} {
  backlog.operations_.fetch_add(1, relaxed);
  const std::size_t room = access == Access::write ? max_waiting_bytes : 2 * max_waiting_bytes;
  if ((access == Access::write && backlog.writes_ >= backlog.write_capacity_) ||
      backlog.waiting_.size() >= backlog.write_capacity_ + reserve || (bytes > 0 && backlog.bytes_ > room)) {
    backlog.errors_.fetch_add(1, relaxed);
    Problem problem = store_busy();
    problem.limit = access == Access::write ? "store.write_queue" : "";
    throw Problem{problem};
  }
  if (is_write_) ++backlog.writes_;
  backlog.bytes_ += bytes;
  place_ = backlog.waiting_.insert(backlog.waiting_.end(), steady_now());
  backlog.publish();
}

Backlog::Ticket::~Ticket() {
  const auto took = std::chrono::duration_cast<Duration>(steady_now() - *place_);
  backlog_.latencies.observe(took);
  const Duration average = backlog_.latency_.load(relaxed);
  backlog_.latency_.store(average + (took - average) / 16, relaxed);
  if (!succeeded_) backlog_.errors_.fetch_add(1, relaxed);
  if (is_write_) --backlog_.writes_;
  backlog_.bytes_ -= bytes_;
  backlog_.waiting_.erase(place_);
  backlog_.publish();
}

void Backlog::publish() {
  queued_.store(waiting_.size(), relaxed);
  oldest_.store(waiting_.empty() ? Instant::max() : waiting_.front(), relaxed);
}

StorePressure Backlog::pressure() const {
  const Instant now = steady_now();
  const auto longest_wait = std::chrono::duration_cast<Duration>(now - std::min(now, oldest_.load(relaxed)));
  return {.queued = queued_.load(relaxed),
          .capacity = write_capacity_,
          .latency = std::max(latency_.load(relaxed), longest_wait),
          .operations = operations_.load(relaxed),
          .errors = errors_.load(relaxed)};
}

}  // namespace weir::remote

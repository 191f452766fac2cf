#include "server/operations/runner.hpp"

#include "platform/log/log.hpp"
#include "server/jobs/submit.hpp"
#include "server/operations/job_action.hpp"
#include "store/layout/job_search.hpp"

namespace weir {
namespace {

constexpr Duration nudge_check = 100ms, search_interval = 2s, repair_interval = 1min, operation_lease = 8s;
constexpr Duration rest_while_held = 1s, longest_rest = 2s;
// A live job may have to wait for a whole batch.
constexpr std::size_t jobs_a_batch = 20;

}  // namespace

Task<> OperationRunner::run() {
  Instant next_repair = steady_now() + repair_interval;
  for (Instant next_search; co_await background_.sleep_for(nudge_check);) {
    if (jobs_.condition.closing() || (!nudged_.exchange(false) && steady_now() < next_search)) continue;
    next_search = steady_now() + search_interval;
    try {
      if (steady_now() >= next_repair) {
        co_await operations_.mark_all_unfinished();
        next_repair = steady_now() + repair_interval;
      }
      for (std::string& id : co_await operations_.unfinished()) {
        if (in_hand_.insert(id).second) background_.start(carry_out(std::move(id)));
      }
    } catch (const Problem& problem) {
      log::debug("the operations cannot be listed", json::Writer{}.add("cause", problem.detail));
    }
  }
}

Task<> OperationRunner::carry_out(std::string id) {
  try {
    if (auto held = co_await operations_.take(id); held && co_await work_on(*held)) {
      log::info("operation ended", held->operation.json());
      co_await operations_.retire(std::move(*held));
    }
  } catch (const Problem& problem) {
    log::debug("an operation must wait", json::Writer{}.add("operation", id).add("cause", problem.detail));
  }
  in_hand_.erase(id);
}

// False if it is left to another replica.
Task<bool> OperationRunner::work_on(Operations::Held& held) {
  Operation& operation = held.operation;
  while (!operation.ended()) {
    co_await finish_batch(operation);
    const bool is_leaving = background_.stopping() || jobs_.condition.closing();
    if (co_await operations_.is_asked_to_stop(operation.id)) {
      operation.end(OperationStatus::stopped, jobs_.store.now());
    } else if (!is_leaving) {
      co_await choose_batch(operation);
    }
    if (!co_await operations_.save(held, is_leaving ? Duration{} : operation_lease) || is_leaving)
      co_return false;
    if (!operation.held_by.empty()) co_await background_.sleep_for(rest_while_held);
  }
  co_return true;
}

Task<> OperationRunner::finish_batch(Operation& operation) {
  if (operation.batch.empty()) co_return;
  const auto turn = co_await turn_.acquire();
  const Instant start = steady_now();
  operation.close_batch(co_await act_on_batch(jobs_, operation));
  co_await background_.sleep_for(std::min<std::chrono::nanoseconds>(steady_now() - start, longest_rest));
}

Task<> OperationRunner::choose_batch(Operation& operation) {
  const std::size_t room = room_for_batch(operation);
  if (room == 0) co_return;
  for (const std::size_t partition : partitions_of(operation.filter)) {
    if (partition < operation.partition) continue;
    if (std::exchange(operation.partition, partition) != partition) operation.after.reset();
    JobSearch search{jobs_.store, operation.filter, {.partition = partition, .after = operation.after}};
    for (IndexEntry& entry : co_await search.next(room - operation.batch.size())) {
      operation.batch.push_back(entry.job);
      operation.after = std::move(entry);
    }
    if (operation.batch.size() == room) break;
  }
  if (operation.batch.empty()) operation.end_pass(jobs_.store.now());
}

// Notes why, if there is none.
std::size_t OperationRunner::room_for_batch(Operation& operation) const {
  // A cancel is how an operator ends a flood, so it goes on under load.
  if (jobs_.condition.level() != LoadLevel::normal && operation.action != BulkAction::cancel) {
    operation.held_by = "Weir is under load";
    return 0;
  }
  const CountLimit limit = jobs_.settings.get()->limits.pending_jobs;
  if (!limit || (operation.action != BulkAction::retry && operation.action != BulkAction::resume))
    return jobs_a_batch;
  const std::int64_t room = *half_of(limit) - jobs_.backlog.pending();
  if (room <= 0) operation.held_by = "the queue is half full (limits.pending_jobs)";
  return static_cast<std::size_t>(std::clamp<std::int64_t>(room, 0, jobs_a_batch));
}

}  // namespace weir

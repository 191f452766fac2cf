#include "server/jobs/flow.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/runtime/concurrency.hpp"

namespace weir {
namespace {

constexpr std::size_t expired_at_once = 200, checks_a_repair = 256;
// A permit is left alone for so long, since its job may be about to start, or even to be stored.
constexpr Duration grace_for_start = 2s, grace_for_submit = 30s;
// A job starts a moment after it gets its permit, so that is kept a moment longer than the rate says.
constexpr Duration usual_rate_margin = 25ms, longest_rate_margin = 5s;
constexpr char holder_mark = '.';

IndexEntry place_in_line(const Job& job) {
  return {std::max(job.run_at.value_or(Time{}), job.created_at), job.id};
}

bool waits_for_turn(const Job& job) {
  return job.held() && job.pending_reason == PendingReason::concurrency_per_key;
}

Problem held_back(const std::string& type, std::string_view why) {
  return refuse({.limit = fmt::format("types.{}.{}", type, why),
                 .detail = why == "paused" ? fmt::format("{} is paused", type)
                                           : fmt::format("{} is at the limit of its `{}`", type, why),
                 .hint = "Jobs of this type cannot start just now. Try again in a little while.",
                 .retry_after = 1s});
}

}  // namespace

PermitPool Flow::pool(Limit limit, const std::string& type, const std::string& key) const {
  return {store_, join_key(static_cast<char>(limit) + type, key)};
}

Task<Flow::Room> Flow::room(std::string type) {
  const auto [limits, paused] = co_await types_.gate(type);
  if (paused) co_return Room{0, "paused"};
  Room room;
  if (limits.concurrency) {
    room.jobs = *limits.concurrency - co_await pool(Limit::concurrency, type).taken();
    if (room.jobs <= 0) co_return Room{0, "concurrency"};
  }
  if (limits.rate) {
    const PermitPool starts = pool(Limit::rate, type);
    room.opens_at = co_await release_expired(starts);
    room.jobs = std::min(room.jobs, limits.rate->starts - co_await starts.taken());
    if (room.jobs <= 0) co_return Room{0, "rate", room.opens_at};
  }
  co_return Room{room.jobs};
}

// A permit to start is kept for the rate's period, and its time is when that ends. Gives the next such time.
Task<std::optional<Time>> Flow::release_expired(const PermitPool& starts) {
  std::vector<Task<>> releases;
  for (IndexEntry& permit : co_await starts.holders({.until = store_.now(), .limit = expired_at_once}))
    releases.push_back(starts.release(std::move(permit)));
  co_await all(std::move(releases));
  const auto next = co_await starts.holders({.limit = 1});
  co_return next.empty() ? std::nullopt : std::optional{next.front().time};
}

Task<JobPtr> Flow::start(std::string type, JobId id, Start commit) {
  const auto [limits, paused] = co_await types_.gate(type);
  if (paused) throw held_back(type, "paused");
  const PermitPool running = pool(Limit::concurrency, type), starts = pool(Limit::rate, type);
  const std::string holder = id + holder_mark + random_token(6);
  std::optional<IndexEntry> permit, start;
  if (limits.concurrency) {
    permit = {store_.now(), holder};
    if (!co_await running.acquire(*permit, *limits.concurrency)) throw held_back(type, "concurrency");
  }
  // For the lease that `commit` stamps. Only the rate's permit comes later, since it has no time to spare.
  if (is_clock_stale(store_)) co_await store_.read_clock(partition_of_job(id).value());
  if (limits.rate) start = co_await take_start(starts, *limits.rate, holder);
  if (limits.rate && !start) {
    if (permit) co_await give_back(running, *permit);
    throw held_back(type, "rate");
  }

  std::exception_ptr refusal;
  try {
    if (auto started = co_await commit(permit)) co_return started;
  } catch (const Problem& problem) {
    if (problem.status == 503) throw;  // The job may have started all the same.
    refusal = std::current_exception();
  }
  if (start) co_await starts.release(*start);
  if (permit) co_await give_back(running, *permit);
  if (refusal) std::rethrow_exception(refusal);
  co_return nullptr;
}

// A permit that took longer than its margin to get would run out too soon, so it is taken again with more.
Task<std::optional<IndexEntry>> Flow::take_start(const PermitPool& starts, StartRate rate,
                                                 std::string holder) {
  Duration margin = std::min(rate.per / 20, usual_rate_margin);
  for (int tries = 0; tries < 3; ++tries) {
    const Time asked = store_.now();
    IndexEntry permit{asked + rate.per + margin, holder + std::to_string(tries)};
    if (!co_await starts.acquire(permit, rate.starts)) break;
    const Duration took = store_.now() - asked;
    if (took <= margin) co_return permit;
    co_await starts.release(std::move(permit));
    margin = std::min(2 * took, longest_rate_margin);
  }
  co_return std::nullopt;
}

Task<> Flow::give_back(const PermitPool& running, IndexEntry permit) {
  co_await running.release(std::move(permit));
  co_await store_.broadcast(std::string{freed_message});
}

Task<> Flow::follow(const std::optional<Job>& before, Job& job) {
  if (before && before->permit && before->permit != job.permit)
    co_await give_back(pool(Limit::concurrency, job.type), *before->permit);
  if (!job.takes_turns) co_return;
  if (before && !waits_for_turn(*before)) co_await take_place(job);
  if (job.ended() && before && !before->ended()) {
    const PermitPool line = pool(Limit::per_key, job.type, job.concurrency_key);
    if (waits_for_turn(*before)) co_await line.leave_line(place_in_line(job));
    co_await line.release(place_in_line(job));
    co_await advance(line, job.type);
  }
}

Task<> Flow::take_place(Job& job) {
  if (!waits_for_turn(job) || !job.due_at) co_return;
  co_await join_line(job);
  if (auto current = co_await records_.find(job.id)) job = std::move(*current);
}

Task<> Flow::join_line(const Job& job) {
  const PermitPool line = pool(Limit::per_key, job.type, job.concurrency_key);
  co_await line.join_line(place_in_line(job));
  co_await advance(line, job.type);
}

Task<> Flow::confirm_in_line(const Job& job) {
  co_await join_line(job);
  if (auto current = co_await records_.find(job.id))
    co_await records_.update(std::move(*current), &Transition::note_in_line);
}

Task<> Flow::advance(const PermitPool& line, std::string type) {
  const std::int64_t limit =
      (co_await types_.gate(std::move(type))).limits.concurrency_per_key.value_or(largest_number);
  for (bool any_gone = true; any_gone;) {
    any_gone = false;
    // One after another, so that they join the queue in order.
    for (IndexEntry& holder : co_await line.advance_line(limit))
      any_gone |= !co_await admit(line, std::move(holder));
  }
}

// False if the job has ended, and its permit is free again.
Task<bool> Flow::admit(const PermitPool& line, IndexEntry holder) {
  auto job = co_await records_.find(holder.job);
  if (job && waits_for_turn(*job)) job = co_await records_.update(std::move(*job), &Transition::take_turn);
  if (job && !job->ended()) co_return true;
  co_await line.release(std::move(holder));
  co_return false;
}

Task<> Flow::check_running(const PermitPool& running, IndexEntry permit) {
  auto job = co_await records_.find(permit.job.substr(0, permit.job.find(holder_mark)));
  if (job ? job->permit == permit : store_.now() - permit.time < grace_for_submit) co_return;
  // A replica that was frozen could otherwise start the job under this permit later.
  if (job && !co_await records_.try_update(std::move(*job), &Transition::touch)) co_return;
  co_await give_back(running, std::move(permit));
}

Task<> Flow::check(const PermitPool& pool, IndexEntry holder) {
  switch (static_cast<Limit>(pool.name().front())) {
    case Limit::concurrency: co_await check_running(pool, std::move(holder)); break;
    case Limit::per_key: co_await admit(pool, std::move(holder)); break;
    case Limit::rate: co_await pool.release(std::move(holder)); break;
  }
}

Task<> Flow::repair() {
  std::size_t budget = checks_a_repair;
  const auto names = co_await PermitPool::list(store_, last_repaired_pool_, budget);
  for (const std::string& name : names) {
    if (budget == 0 || !co_await repair_some({store_, name}, budget)) co_return;
    last_repaired_pool_ = name;
    last_checked_.reset();
  }
  if (names.size() < checks_a_repair) last_repaired_pool_.clear();
}

// True once it has reached the pool's end.
Task<bool> Flow::repair_some(const PermitPool& pool, std::size_t& budget) {
  const auto limit = static_cast<Limit>(pool.name().front());
  Scan scan{.after = last_checked_, .limit = budget};
  if (limit != Limit::per_key) scan.until = store_.now() - grace_for_start;
  const std::vector<IndexEntry> holders = co_await pool.holders(scan);
  budget -= std::max<std::size_t>(holders.size(), 1);

  std::vector<Task<>> checks;
  checks.reserve(holders.size());
  for (const IndexEntry& holder : holders) checks.push_back(check(pool, holder));
  co_await all(std::move(checks));
  if (limit == Limit::per_key)
    co_await advance(pool, pool.name().substr(1, pool.name().find(key_separator) - 1));

  if (holders.empty()) co_await pool.unlist_if_idle();
  if (!holders.empty()) last_checked_ = holders.back();
  co_return holders.size() < scan.limit;
}

}  // namespace weir

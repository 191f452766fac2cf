#include "server/schedules/tick.hpp"

#include "platform/base/crypto.hpp"
#include "platform/log/log.hpp"

namespace weir {
namespace {

constexpr Duration tick_hold = 2s, after_lost_race = 100ms, after_refusal = 10s;
constexpr Duration purge_horizon = 10s;
constexpr std::size_t max_erasures_searched = 256;

// Empty if the job has been erased, and nothing if it was never made.
Task<std::optional<JobId>> job_of_earlier_try(Jobs& jobs, const User& user, const OpenTick& tick) {
  if (auto id = co_await find_id_by_key(jobs, user, tick.key)) co_return id;
  // A job that is being erased has lost its key, and is soon due to be purged.
  const Scan due{.index_name = indexes::due(),
                 .partition = partition_of(user),
                 .until = jobs.store.now() + purge_horizon,
                 .limit = max_erasures_searched};
  for (IndexEntry& entry : co_await jobs.store.scan(due)) {
    const auto job = co_await load_job(jobs.store, std::move(entry.job));
    if (job && job->receipt && job->receipt->key == tick.key) co_return JobId{};
  }
  // Purging it raises the floor of the log to its last event.
  if ((co_await jobs.store.read({.user = user})).log.floor > tick.log_head.value()) co_return JobId{};
  co_return std::nullopt;
}

Task<bool> is_unfinished(Jobs& jobs, JobId id) {
  const auto job = co_await jobs.records.find(std::move(id));
  co_return job && !job->ended();
}

void note_refusal(ScheduleState& state, const Problem& problem, Time now) {
  OpenTick& tick = state.open.value();
  const LastTick refused{tick.at, TickOutcome::refused, problem.detail};
  if (state.paused || (problem.status != 429 && problem.status != 503)) return state.close(refused, now);
  // A limit may clear long before the next tick.
  state.last_tick = refused;
  tick.held_until = now + after_refusal;
  tick.log_head.reset();
}

Task<> submit_for_tick(Jobs& jobs, const Schedule& schedule, ScheduleState& state, Time now) try {
  const OpenTick tick = state.open.value();
  Submission submission = submission_of(schedule.job);
  submission.type = co_await jobs.types.get(schedule.job.type);
  submission.meta = json::Writer{}.add("schedule", schedule.name).add("tick", tick.at).finish();
  submission.idempotency_key = tick.key;
  const Submitted submitted = co_await submit(jobs, std::move(submission));
  const bool is_skipped = submitted.kind == Submitted::duplicate;
  if (!is_skipped) state.last_job = submitted.job->id;
  state.close({tick.at, is_skipped ? TickOutcome::skipped : TickOutcome::submitted}, now);
} catch (const Problem& problem) {
  if (problem.code.starts_with("store_")) throw;  // The job may have been stored all the same.
  log::warn("a schedule's job was refused",
            json::Writer{}.add("schedule", schedule.name).add("cause", problem.detail));
  note_refusal(state, problem, now);
}

Time next_look(const KnownSchedule& schedule, const ScheduleState& state) {
  if (state.open) return state.open->held_until;
  return state.paused ? Time::max() : schedule.cron.next(state.through, schedule.zone);
}

// A tick that is opened again, after the store has lost writes, must have the same key.
OpenTick tick_at(const KnownSchedule& schedule, Time time) {
  const std::string digest = sha256(schedule.name + ' ' + schedule.revision + ' ' + format_time(time));
  return {.at = time, .key = "schedule:" + to_base64url(digest.substr(0, 15))};
}

// Takes the state to its next stored step. True if that opens a tick, whose job must then be submitted.
Task<bool> prepare_tick(Jobs& jobs, const KnownSchedule& schedule, ScheduleState& state, Time now) {
  const User& user = schedule.job.user;
  if (!state.open) state.open = tick_at(schedule, next_look(schedule, state));
  OpenTick& tick = *state.open;
  if (tick.log_head) {
    if (auto id = co_await job_of_earlier_try(jobs, user, tick)) {
      state.last_job = std::move(*id);
      state.close({tick.at, TickOutcome::submitted}, tick.taken_at);
      co_return false;
    }
  } else if (schedule.overlap == Overlap::skip && co_await is_unfinished(jobs, state.last_job)) {
    state.close({tick.at, TickOutcome::skipped}, now);
    co_return false;
  } else {
    tick.log_head = (co_await jobs.store.read({.user = user})).log.head;
  }
  tick.taken_at = now;
  tick.held_until = jobs.store.now() + tick_hold;
  co_return true;
}

}  // namespace

Task<Time> run_due_tick(Jobs& jobs, const KnownSchedule& schedule, VersionedDocument stored, Time made_at,
                        Time now) {
  ScheduleState state = ScheduleState::decode(stored.text());
  if (state.open && state.open->held_until > now) co_return state.open->held_until;

  if (state.revision != schedule.revision) {
    state.adopt(schedule.revision, made_at);
    // On its own, since the write of a first version cannot tell that the schedule has been deleted.
    if (stored.text().empty() || next_look(schedule, state) > now) {
      const bool won = co_await stored.replace(state.encode());
      co_return won ? next_look(schedule, state) : now + after_lost_race;
    }
  }
  if (const Time due = next_look(schedule, state); due > now) co_return due;

  if (co_await prepare_tick(jobs, schedule, state, now)) {
    if (!co_await stored.replace(state.encode())) co_return now + after_lost_race;
    co_await submit_for_tick(jobs, schedule, state, now);
  }
  const bool won = co_await stored.replace(state.encode());
  co_return won ? next_look(schedule, state) : now + after_lost_race;
}

}  // namespace weir

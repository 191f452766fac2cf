#include "core/transition.hpp"

#include <algorithm>
#include <cassert>

#include <fmt/format.h>

#include "core/backoff.hpp"
#include "core/reference.hpp"

namespace weir {
namespace {

constexpr Duration first_backoff = 1s, longest_backoff = 5min;
// Whoever began an erasure has this long to finish it before housekeeping helps.
constexpr Duration erasure_head_start = 5s;
// Another replica may be able to revoke a lease that this one cannot yet, so never put it off for long.
constexpr Duration longest_postponement = 2s;
constexpr std::size_t max_retry_message = 1024;

Time lease_end(const Job& job) {
  return std::max(job.status_since, job.activity.last_report_at.value_or(Time{})) + job.rules.lease;
}
Time attempt_end(const Job& job) { return job.status_since + job.rules.timeout; }

bool is_open(const Question& question) { return !question.answer; }

}  // namespace

void Transition::submit(PendingReason reason) {
  job_.created_at = at_.now;
  keep(job_.input);
  enqueue(reason);
  emit(EventType::queued, json::Writer{}
                              .add("type", job_.type)
                              .add("priority", priorities[job_.priority])
                              .add("reason", pending_reasons[reason])
                              .finish());
}

void Transition::complete_receipt() {
  if (!job_.receipt) return;
  job_.receipt->lease = job_.lease;
  job_.receipt->deferred = job_.deferred();
}

void Transition::answer(const std::string& key, Payload answer) {
  const auto question = std::ranges::find(job_.questions, key, &Question::key);
  if (question == job_.questions.end()) {
    throw not_found(fmt::format("job {} has asked no question `{}`", job_.id, key));
  }
  if (question->answer == answer) return;  // A repeat, after a lost reply.
  if (question->answer) throw Problem{409, "already_answered", fmt::format("`{}` has been answered", key)};
  if (job_.ended()) throw Problem{409, "job_ended", fmt::format("job {} has ended", job_.id)};

  keep(answer);
  emit(EventType::input,
       json::Writer{}.add("key", key).add("data", json::Raw{refer(job_.id, answer)}).finish());
  question->answer = std::move(answer);
  const auto holds_job = [](const Question& each) { return each.parks && is_open(each); };
  if (job_.status == Status::waiting && std::ranges::none_of(job_.questions, holds_job)) {
    enqueue(PendingReason::queued);
  }
}

void Transition::cancel() {
  if (!job_.ended()) end(Status::canceled, own_head(EventType::canceled), {"{}"});
}

void Transition::erase() {
  assert(job_.ended());
  job_.erasing = true;
  job_.due_at = at_.now + erasure_head_start;
}

void Transition::start(std::string worker, std::string_view lease_secret) {
  if (job_.status != Status::pending) {
    throw Problem{409, "not_pending", fmt::format("job {} is {}", job_.id, statuses[job_.status])};
  }
  if (!std::exchange(job_.attempt_unspent, false)) ++job_.attempt;
  job_.worker = std::move(worker);
  job_.previous_lease = std::exchange(job_.lease, Lease::grant(job_, lease_secret));
  job_.previous_batch = std::exchange(job_.activity.batch, 0);
  job_.activity.progress.clear();
  if (job_.stopped_at) job_.activity.break_silence(*job_.stopped_at);
  job_.activity.news_at = at_.now;
  depends_on_activity_ = true;
  if (!job_.started_at) job_.started_at = at_.now;
  enter(Status::running);

  json::Writer data;
  job_.worker.empty() ? data.add("worker", nullptr) : data.add("worker", job_.worker);
  emit(EventType::started, data.finish());
}

void Transition::release() {
  job_.attempt_unspent = true;
  retry("released", "the worker gave the job back", {});
}

void Transition::note_report(std::optional<std::uint64_t> batch, Time paid_until,
                             const std::optional<Progress>& progress) {
  assert(job_.status == Status::running);
  Activity& activity = job_.activity;
  ++activity.reports;
  activity.batch = batch.value_or(activity.batch);
  activity.paid_until = paid_until;
  activity.last_report_at = at_.now;
  if (progress) {
    activity.progress = progress->encode();
    activity.progress_version = activity.reports;
    activity.break_silence(at_.now);
  }
  depends_on_activity_ = true;
}

void Transition::record(const EventHead& head, const Payload& data) {
  if (depends_on_activity_ && job_.status == Status::running) job_.activity.break_silence(at_.now);
  keep(data);
  events_.push_back({head, refer(job_.id, data)});
}

void Transition::ask(const EventHead& head, Question question, std::optional<Payload> state) {
  assert(job_.status == Status::running || (job_.status == Status::waiting && question.parks));
  auto& questions = job_.questions;
  std::erase_if(questions, [&](const Question& each) { return each.key == question.key; });
  if (questions.size() == max_questions) {
    const auto answered = std::ranges::find_if_not(questions, is_open);
    if (answered == questions.end()) {
      throw invalid(fmt::format("a job may have only {} unanswered questions", max_questions));
    }
    questions.erase(answered);
  }

  record(head, question.asked);
  if (question.parks) {
    job_.attempt_unspent = true;
    enter(Status::waiting);
    if (state) {
      keep(*state);
      job_.state = std::move(state);
    }
  }
  questions.push_back(std::move(question));
}

void Transition::complete(const EventHead& head, Payload result) {
  end(Status::completed, head, result);
  job_.result = std::move(result);
}

void Transition::fail(const EventHead& head, Payload error, const Failure& failure) {
  if (failure.retry && retry_if_attempts_remain("failed", failure.message)) return;
  job_.dead = failure.retry;
  end(Status::failed, head, error);
  job_.error = std::move(error);
}

void Transition::admit() {
  if (job_.deferred()) enqueue(PendingReason::queued);
}

void Transition::abort(std::string_view reason, std::string_view message) {
  job_.error = {json::Writer{}.add("message", message).add("reason", reason).finish()};
  end(Status::failed, own_head(EventType::failed), *job_.error);
}

void Transition::tick(Time grace_until) {
  if (!job_.due_at || *job_.due_at > at_.now) return;
  if (job_.status == Status::running) {
    tick_running(grace_until);
  } else if (job_.ended()) {
    // The retention may have been lengthened since the job ended.
    schedule();
    if (job_.notices.webhooks.empty() && *job_.due_at <= at_.now) erase();
  } else if (job_.pending_reason == PendingReason::backoff) {
    enqueue(PendingReason::queued);
  } else {
    abort("pending_timeout",
          fmt::format("no worker took the job within {} ms", to_ms(*job_.rules.pending_timeout)));
  }
}

void Transition::tick_running(Time grace_until) {
  const Time revocable = std::max(lease_end(job_), grace_until);
  if (at_.now >= attempt_end(job_)) {
    give_up_attempt("timeout", fmt::format("the attempt ran longer than {} ms", to_ms(job_.rules.timeout)));
  } else if (at_.now >= revocable) {
    depends_on_activity_ = true;
    give_up_attempt("lease_lost", fmt::format("the worker was silent for {} ms", to_ms(job_.rules.lease)));
  } else if (at_.now >= lease_end(job_)) {
    job_.due_at = std::min({revocable, at_.now + longest_postponement, attempt_end(job_)});
  } else {
    schedule();
  }
}

void Transition::set_notices(Notices notices, Time next_try) {
  job_.notices = std::move(notices);
  schedule();
  if (!job_.notices.webhooks.empty()) job_.due_at = next_try;
}

void Transition::enter(Status status) {
  if (job_.status == Status::running) job_.stopped_at = at_.now;
  job_.status = status;
  job_.status_since = at_.now;
  schedule();
}

void Transition::enqueue(PendingReason reason) {
  job_.pending_reason = reason;
  enter(Status::pending);
}

void Transition::schedule() {
  job_.due_at.reset();
  if (job_.status == Status::running) {
    job_.due_at = std::min(lease_end(job_), attempt_end(job_));
  } else if (job_.status == Status::pending && job_.rules.pending_timeout) {
    job_.due_at = job_.status_since + *job_.rules.pending_timeout;
  } else if (job_.ended()) {
    const Duration keep = job_.dead ? at_.keep_dead : at_.keep_ended;
    job_.due_at = job_.notices.webhooks.empty() ? *job_.finished_at + keep : at_.now;
  }
}

void Transition::end(Status status, const EventHead& head, const Payload& data) {
  assert(!job_.ended());
  job_.finished_at = at_.now;
  job_.notices = {at_.webhooks};
  enter(status);
  record(head, data);
}

void Transition::retry(std::string_view reason, std::string_view message, Duration delay) {
  assert(job_.status == Status::running);
  // Nobody is left to hear the answers.
  std::erase_if(job_.questions, is_open);
  enqueue(delay > Duration::zero() ? PendingReason::backoff : PendingReason::queued);
  if (delay > Duration::zero()) job_.due_at = at_.now + delay;
  emit(EventType::retrying, json::Writer{}
                                .add("reason", reason)
                                .add("message", message.substr(0, max_retry_message))
                                .add("delay_ms", to_ms(delay))
                                .finish());
}

bool Transition::retry_if_attempts_remain(std::string_view reason, std::string_view message) {
  if (job_.attempt >= job_.rules.attempts) return false;
  retry(reason, message, backoff(job_.attempt, first_backoff, longest_backoff, at_.jitter));
  return true;
}

void Transition::give_up_attempt(std::string_view reason, std::string_view message) {
  if (retry_if_attempts_remain(reason, message)) return;
  job_.dead = true;
  abort(reason, message);
}

void Transition::emit(EventType type, std::string data) {
  events_.push_back({own_head(type), std::move(data)});
}

void Transition::keep(const Payload& payload) {
  if (payload.blob) blobs_.push_back(*payload.blob);
}

}  // namespace weir

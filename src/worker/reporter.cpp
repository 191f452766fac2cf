#include "worker/reporter.hpp"

#include "platform/base/json.hpp"
#include "platform/log/log.hpp"
#include "platform/runtime/world.hpp"

namespace weir::worker {
namespace {

// How long a worker that is leaving tries to deliver what it holds, and then to release the job.
constexpr Duration last_effort = 2s;
// The slowest link on which a large event still gets through.
constexpr std::size_t min_bytes_per_second = 64 * 1024;
// The most that is left of a lease when its work is paused. It allows for a busy machine and for clocks that
// drift.
constexpr Duration max_lease_margin = 2s;

// The last two are about a child's input and type.
bool faults_an_event(const Problem& problem) {
  return problem.status == 400 || problem.status == 413 || problem.status == 422 ||
         problem.code == "unknown_type";
}

void add_answers(std::map<std::string, std::string>& answers, const json::Object& job) {
  for (const auto text : json::elements(job.raw("questions").value_or("[]"), "the job's questions")) {
    const json::Object question{text, "a question"};
    if (question.boolean("answered") != true) continue;
    answers[question.required_string("key")] = question.raw("answer").value_or("null");
  }
}

}  // namespace

Reporter::Reporter(client::Client& client, client::ReportGatherer& gatherer, client::Claim claim)
    : client_{client},
      gatherer_{gatherer},
      claim_{std::move(claim)},
      backoff_{std::min<Duration>(claim_.lease_time / 3, 2s)},
      heartbeat_due_{steady_now() + heartbeat_gap() - (boot_now() - claim_.leased_at)} {
  const json::Object job{claim_.job, "the job"};
  add_answers(answers_, job);
  may_run_again_ = job.raw("attempts") != "1";
  renew(claim_.leased_at);
}

void Reporter::renew(BootTime leased_at) {
  safe_until_ = leased_at + claim_.lease_time - std::min(claim_.lease_time / 4, max_lease_margin);
}

Instant Reporter::stop_by(Duration grace) const {
  if (outcome_) return Instant::min();
  return hurried_at_ ? *hurried_at_ + grace : Instant::max();
}

Task<bool> Reporter::wait_until_safe() {
  while (!must_stop_ && !is_safe()) co_await changes_.wait();
  co_return !must_stop_;
}

// Far more often than the lease needs, since a heartbeat's reply is how a cancel arrives.
// So does an answer, which a program gives at once, and a person in their own time.
Duration Reporter::heartbeat_gap() const {
  const Duration usual = std::clamp<Duration>(claim_.lease_time / 4, 10ms, 1s);
  if (!asked_at_) return usual;
  const auto waited = std::chrono::duration_cast<Duration>(steady_now() - *asked_at_);
  return std::clamp<Duration>(waited / 8, 10ms, usual);
}

void Reporter::send(Event event) {
  if (outcome_) return;
  if (event.type == EventType::input_required) asked_at_ = steady_now();
  const Instant was_due = outbox_.due();
  outbox_.add(std::move(event));
  if (outbox_.due() < was_due) wake_.notify();
}

bool Reporter::has_room() const {
  return outcome_ || (!outbox_.full() && steady_now() >= outbox_.paused_until());
}

void Reporter::finish(std::optional<Event> ending) {
  handling_ = ending ? Handling::ended : Handling::to_release;
  if (ending) send(std::move(*ending));
  outbox_.close();
  if (must_stop_) start_countdown();
  wake_.notify();
}

void Reporter::hurry() {
  must_stop_ = true;
  hurried_at_ = hurried_at_.value_or(steady_now());
  if (handling_ != Handling::running) start_countdown();
  changes_.notify_all();
}

void Reporter::start_countdown() {
  give_up_at_ = std::min(give_up_at_, steady_now() + last_effort);
  wake_.notify();
}

void Reporter::end(std::string outcome) {
  outcome_ = std::move(outcome);
  must_stop_ = true;
}

Task<std::string> Reporter::run() {
  while (!outcome_) {
    const Instant now = steady_now();
    const Instant batch_due = std::max(outbox_.due(), retry_at_);
    try {
      if (now >= give_up_at_ && handling_ == Handling::ended) {
        // Its work was done, so doing it again must count as an attempt.
        end("left to its lease, since its end could not be delivered in time");
      } else if (now >= give_up_at_ || (handling_ == Handling::to_release && outbox_.empty())) {
        co_await release();
      } else if (handling_ == Handling::ended && outbox_.empty()) {
        end("left to its lease, since Weir refused even its failure");
      } else if (now >= batch_due) {
        co_await send_batch();
      } else if (now >= heartbeat_due_) {
        co_await send_heartbeat();
      } else {
        const Instant pause_end = outbox_.paused_until() > now ? outbox_.paused_until() : Instant::max();
        co_await wake_.wait_until(std::min({batch_due, heartbeat_due_, pause_end, give_up_at_}));
      }
    } catch (const Problem& problem) {
      handle(problem);
    }
    changes_.notify_all();
  }
  while (handling_ == Handling::running) co_await wake_.wait();
  if (lease_lost_) {
    // After a timeout, this lets the next attempt start without waiting for the lease to run out.
    Outcome<void> ignored;
    co_await ignored.capture(client_.release(claim_, started_, last_effort));
  }
  co_return *outcome_;
}

Task<client::ReportReply> Reporter::post(std::optional<std::uint64_t> batch, std::string lines,
                                         bool frees_slot) {
  // A connection that has silently died must be given up while the lease can still be saved.
  const Duration timeout = std::clamp<Duration>(claim_.lease_time / 3, 5s, 10s) +
                           std::chrono::seconds{lines.size() / min_bytes_per_second};
  // A batch that is refused may not have renewed the lease, so it does not stand in for a heartbeat.
  const Instant next_heartbeat = steady_now() + heartbeat_gap();
  if (!batch) heartbeat_due_ = next_heartbeat;
  const BootTime sent_at = boot_now();
  client::ReportReply reply =
      co_await gatherer_.report(claim_, {batch, std::move(lines), timeout}, frees_slot);
  heartbeat_due_ = next_heartbeat;
  renew(sent_at);
  if (std::exchange(in_outage_, false))
    log::info("reporting again", json::Writer{}.add("job", claim_.job_id));
  co_return reply;
}

Task<> Reporter::send_batch() {
  Outbox::Batch batch = outbox_.take(steady_now());
  try {
    const bool frees_slot = batch.ending && handling_ != Handling::running;
    const client::ReportReply reply = co_await post(batch.number, std::move(batch.lines), frees_slot);
    outbox_.acknowledge();
    backoff_.reset();
    if (batch.ending) end("sent " + std::string{kind_of(*batch.ending).name});
    heed(reply);
  } catch (const Problem& problem) {
    if (faults_an_event(problem)) {
      outbox_.refuse(problem.detail);
      co_return;
    }
    retry_at_ = steady_now() + backoff_.after(problem);
    if (problem.status == 429) outbox_.pause_until(retry_at_);
    throw;
  }
}

Task<> Reporter::send_heartbeat() { heed(co_await post(std::nullopt, "", /*frees_slot=*/false)); }

void Reporter::heed(const client::ReportReply& reply) {
  // Every reply under load asks for a pause. Were those during one to extend it, it would never end.
  const Instant now = steady_now();
  if (now >= outbox_.paused_until()) outbox_.pause_until(now + reply.pause);
  outbox_.set_progress_interval(reply.progress_interval);
  if (reply.answers.empty()) return;
  const json::Object answers{reply.answers, "the answers"};
  for (const auto& [key, data] : answers.members()) answers_[key] = data;
}

void Reporter::handle(const Problem& problem) {
  if (!client::is_passing(problem)) {
    lease_lost_ = problem.code == "lease_lost";
    canceled_ = problem.code == "job_canceled";
    // No attempt follows a cancel, so work that is not paused may take its time to end.
    if (canceled_ && is_safe()) safe_until_ = BootTime::max();
    end("stopped: " + problem.detail);
  } else if (problem.limit == "limits.owner_bytes") {
    if (std::exchange(told_of_full_share_, true)) return;
    log::warn(
        "the job is held until its user's stored data shrinks",
        json::Writer{}.add("job", claim_.job_id).add("limit", problem.limit).add("cause", problem.detail));
  } else if (problem.status != 429 && !std::exchange(in_outage_, true)) {
    log::warn("cannot report; the job goes on while its lease lasts",
              json::Writer{}.add("job", claim_.job_id).add("cause", problem.detail));
  }
}

// Only a worker that is leaving gives up: the release is what saves the attempt after an outage.
Task<> Reporter::release() {
  try {
    co_await client::with_retries(last_effort,
                                  [&] { return client_.release(claim_, started_, last_effort); });
    end("released");
  } catch (const Problem& problem) {
    if (must_stop_ || !client::is_passing(problem)) end("left to its lease: " + problem.detail);
  }
  if (!outcome_) co_await wake_.wait_for(backoff_.next());
}

}  // namespace weir::worker

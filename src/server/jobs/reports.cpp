#include "server/jobs/reports.hpp"

#include <fmt/format.h>

#include "rules/budget.hpp"
#include "rules/event_line.hpp"
#include "rules/job_json.hpp"
#include "server/admission/pace.hpp"
#include "server/admission/progress_settings.hpp"
#include "server/jobs/checkpoints.hpp"
#include "server/jobs/children.hpp"
#include "server/jobs/claims.hpp"
#include "server/jobs/job_metrics.hpp"
#include "server/jobs/payloads.hpp"

namespace weir {
namespace {

// The last logs and partial results of a job may come with its final event, and are stored with it.
constexpr std::size_t max_bytes_with_ending = mebibyte;

// One report on its way in. An ordinary one is a single append. Any other, and any that the append finds
// unusual, is judged against the loaded job and stored by a commit.
class ReportHandler {
 public:
  ReportHandler(Jobs& jobs, const ReportRequest& request, Lease lease)
      : jobs_{jobs},
        request_{request},
        lease_{std::move(lease)},
        settings_{jobs.settings.get()},
        limits_{settings_->limits_for(lease_.user.tenant)},
        level_{jobs.condition.level()},
        report_{parse_report(request.body, lease_,
                             {limits_.event_bytes, limits_.progress_bytes, limits_.json_depth},
                             received_at_)} {
    const StorePressure pressure = jobs.store.pressure();
    const double queue =
        static_cast<double>(pressure.queued) / static_cast<double>(std::max(pressure.capacity, 1UL));
    charge_ = report_charge(report_.is_free() ? 0 : report_.events.size(), report_.bytes,
                            {limits_.job_bytes_per_second, limits_.job_events_per_second}, {level_, queue});
  }

  Task<ReportReply> run() {
    if (lease_.paced_by_reader) co_await heed_readers();
    if (!report_.is_free() || report_.bytes > max_inline_bytes) {
      if (auto refusal = co_await jobs_.space.refusal(lease_.user, report_.bytes, limits_.owner_bytes))
        co_await heed_space(std::move(*refusal));
    }

    if (report_.is_ordinary()) {
      using enum ReportResult;
      const ReportVerdict appended = co_await append_report(jobs_.store, append());
      // A worker takes either reply to mean that it still has its lease.
      if (appended.result == too_fast || appended.result == repeated) co_await renew_lease();
      if (appended.result == too_fast) throw refusal_for_rate(appended.wait);
      if (appended.result == stored) sizes_.count_in(jobs_.metrics);
      if (appended.result == stored || appended.result == repeated) {
        if (!appended.has_answers) co_return reply(appended.wait, {});
        co_return reply(appended.wait, co_await load_answers());
      }
    }
    co_return co_await run_as_transition();
  }

 private:
  struct Item {
    EventHead head;
    Payload data;
    Failure failure;
    Question question;
    std::optional<Payload> state;
    std::string key;  // Of a checkpoint, whose value is `data`.
    std::optional<std::size_t> replaced_bytes;
    std::optional<Payload> note;
    Time wake_at;
  };

  // These two keep a Job out of the frame of run(), which every report allocates.
  Task<std::string> load_answers() { co_return answers_json(co_await jobs_.records.get(request_.job)); }

  Task<ReportReply> run_as_transition() {
    if (const auto started = take_if_just_started()) {
      const std::vector items{co_await prepare(report_.events.front())};
      if (const auto ended = co_await end(*started, items)) {
        sizes_.count_in(jobs_.metrics);
        co_return reply_for(*ended);
      }
    }
    co_return reply_for(co_await commit());
  }

  [[nodiscard]] ReportReply reply_for(const Job& job) const {
    return reply(charge(job.activity.paid_until, {.burst = charge_.burst}, jobs_.store.now()).wait,
                 answers_json(job));
  }

  Task<> heed_readers() {
    const std::size_t behind = co_await pace::fastest_reader_behind(jobs_.store, request_.job);
    if (behind > pace::pause_bytes) reader_pause_ = pace::interval;
    if (behind < pace::refuse_bytes || report_.is_free()) co_return;

    const Job job = co_await load();
    if (is_repeat(job)) co_return;
    co_await hold(job, "");
    throw refuse({.limit = fmt::format("types.{}.pace", job.type),
                  .detail = "the job's fastest reader is too far behind",
                  .hint = "The job is waiting for its reader to catch up.",
                  .retry_after = pace::interval});
  }

  // Finished work is never turned away: a final event is stored even past the user's share.
  Task<> heed_space(Problem refusal) {
    if (report_.is_free() || ends_with_little_else()) {
      is_excess_ = !lease_.user.tenant.empty();
      co_return;
    }
    const Job job = co_await load();
    if (is_repeat(job)) co_return;
    co_await hold(job, "The job is paused by limits.owner_bytes. " + refusal.hint);
    refusal.retry_after = std::min(*refusal.retry_after, lease_.period / 3);
    throw Problem{std::move(refusal)};
  }

  [[nodiscard]] bool ends_with_little_else() const {
    const EventLine& last = report_.events.back();
    return kind_of(last.head.type).final && report_.bytes - last.data.size() <= max_bytes_with_ending;
  }

  // A job that Weir itself keeps waiting loses neither its lease nor its time.
  Task<> hold(Job job, std::string notice) {
    co_await renew_lease(job);
    if (job.untimed.until > jobs_.store.now() + job.rules.lease / 2) co_return;
    co_await jobs_.records.update(std::move(job), [&](Transition& change) {
      require_lease(change.job(), request_.lease);
      change.hold(notice);
    });
  }

  [[nodiscard]] Append append() const {
    Append append{.user = lease_.user,
                  .job = request_.job,
                  .lease = std::string{request_.lease},
                  .batch = request_.batch,
                  .charge = charge_,
                  .entries = pack(request_.job, report_.events),
                  .progress = report_.progress ? report_.progress->encode() : "",
                  .max_job_bytes = max_job_bytes(),
                  .essential = report_.is_free(),
                  .now = received_at_};
    append.bytes = line_bytes(append.entries);
    return append;
  }

  // An attempt whose first report is a small final event can end without being loaded.
  [[nodiscard]] std::unique_ptr<Job> take_if_just_started() const {
    const bool is_first = request_.batch.value_or(1) == 1;
    if (!is_first || !report_.ends_lease || !report_.is_free() || report_.bytes > max_inline_bytes)
      return nullptr;
    return jobs_.just_started.take(request_.job, request_.lease, jobs_.store.now());
  }

  Task<JobPtr> end(Job& started, const std::vector<Item>& items) {
    return jobs_.records.try_update(std::move(started), [&](Transition& change) { apply(items, change); });
  }

  Task<Job> commit() {
    Job job = co_await load();
    if (is_repeat(job)) {
      if (report_.ends_lease) {
        co_await jobs_.store.confirm(partition_of(job.user));
        job = co_await make_remaining_children(jobs_, std::move(job));
      } else {
        co_await renew_lease(job);  // A worker takes the 200 to mean that.
      }
      co_return job;
    }
    require_lease(job, request_.lease);
    // Before any blob is written for nothing.
    const ReportVerdict verdict = judge_report(rate_and_size(), numbers_of(job));
    if (verdict.result == ReportResult::too_fast) {
      co_await renew_lease(job);
      throw refusal_for_rate(verdict.wait);
    }
    if (verdict.result == ReportResult::too_big) co_await fail_for_size(job);
    co_await check_questions();
    checkpoints_ = co_await CheckpointBudget::check(jobs_.store, job, limits_, report_.events);
    if (!report_.events.empty() && report_.events.back().head.type == EventType::awaiting)
      awaiting_ = co_await prepare_children(jobs_, job, report_.events.back().data);

    std::vector<Item> items;
    items.reserve(report_.events.size());
    for (const EventLine& event : report_.events) items.push_back(co_await prepare(event));
    job = co_await jobs_.records.update(std::move(job), [&](Transition& change) { apply(items, change); });
    sizes_.count_in(jobs_.metrics);
    co_return co_await make_remaining_children(jobs_, std::move(job));
  }

  Task<> check_questions() {
    for (const EventLine& event : report_.events) {
      if (event.head.type != EventType::input_required) continue;
      const Asking asking = read_asking(event.data);
      if (!asking.schema) continue;
      const std::string name = fmt::format("in the question `{}`, schema", asking.key);
      (co_await jobs_.schemas.compile(*asking.schema, name)).require_enforceable();
    }
  }

  Task<Item> prepare(EventLine event) {
    Item item{event.head};
    if (event.head.type == EventType::sleeping) item.wake_at = read_sleep(event.data, received_at_);
    if (event.head.type == EventType::sleeping || event.head.type == EventType::awaiting) co_return item;
    if (event.head.type == EventType::checkpoint) {
      const CheckpointData checkpoint = read_checkpoint(event.data);
      item.key = checkpoint.key;
      item.replaced_bytes = checkpoints_.replace(checkpoint);
      if (checkpoint.note)
        item.note = co_await stash(jobs_.store, request_.job, std::string{*checkpoint.note});
      event.data = checkpoint.value;
    }
    if (event.head.type == EventType::failed) {
      item.failure = read_failure(event.data);
      item.failure.detail = report_.failure_detail;
    }
    if (event.head.type == EventType::input_required) {
      const Asking asking = read_asking(event.data);
      item.question = {.key = asking.key, .parks = asking.parks};
      if (asking.timeout) item.question.expires = received_at_ + *asking.timeout;
      if (asking.parks && asking.state)
        item.state = co_await stash(jobs_.store, request_.job, std::string{*asking.state});
    }
    item.data =
        co_await stash(jobs_.store, request_.job, std::string{event.data}, kind_of(event.head.type).final);
    co_return item;
  }

  void apply(const std::vector<Item>& items, Transition& change) const {
    const Job& job = change.job();
    if (is_repeat(job)) return;
    require_lease(job, request_.lease);
    const ReportVerdict verdict = judge_report({.charge = charge_, .now = change.now()}, numbers_of(job));
    if (verdict.result == ReportResult::too_fast) throw refusal_for_rate(verdict.wait);

    change.note_report(request_.batch, charge_, report_.progress);
    if (is_excess_) change.count_as_excess(report_.bytes);
    for (const Item& item : items) {
      switch (item.head.type) {
        case EventType::completed: change.complete(item.head, item.data); break;
        case EventType::failed: change.fail(item.head, item.data, item.failure); break;
        case EventType::input_required:
          change.ask(item.head,
                     {.key = item.question.key,
                      .asked = item.data,
                      .parks = item.question.parks,
                      .expires = item.question.expires},
                     item.state);
          break;
        case EventType::checkpoint:
          change.checkpoint(item.head, item.key, item.data, item.replaced_bytes);
          if (item.note) change.add_note(*item.note);
          break;
        case EventType::sleeping: change.sleep(item.head, item.wake_at); break;
        case EventType::awaiting:
          change.await(item.head, awaiting_.awaited, awaiting_.unmade, awaiting_.list);
          change.add_children(awaiting_.first_children);
          break;
        default: change.record(item.head, item.data);
      }
    }
  }

  Task<Job> load() {
    auto job = co_await jobs_.records.find(request_.job);
    if (!job) throw Problem{409, "lease_lost", fmt::format("job {} no longer exists", request_.job)};
    co_return std::move(*job);
  }

  [[nodiscard]] bool is_repeat(const Job& job) const {
    if (!request_.batch) return false;
    if (request_.lease == job.lease)
      return judge_report({request_.batch}, numbers_of(job)).result == ReportResult::repeated;
    return request_.lease == job.previous_lease && request_.batch <= job.previous_batch;
  }

  [[nodiscard]] ReportTerms rate_and_size() const {
    return {.charge = charge_,
            .bytes = report_.is_ordinary() ? append().bytes : report_.bytes,
            .max_job_bytes = max_job_bytes(),
            .now = jobs_.store.now()};
  }

  [[nodiscard]] SizeLimit max_job_bytes() const {
    return report_.is_free() ? std::nullopt : limits_.job_bytes;
  }

  Task<> fail_for_size(Job job) {
    const auto message =
        fmt::format("the job's events passed limits.job_bytes ({} bytes)", *limits_.job_bytes);
    co_await jobs_.records.update(std::move(job), [&](Transition& change) {
      require_lease(change.job(), request_.lease);
      change.abort("too_large", message);
    });
    throw refuse({.status = 409,
                  .code = "lease_lost",
                  .limit = "limits.job_bytes",
                  .detail = message,
                  .hint = "The job produced more output than is allowed, and has failed."});
  }

  Task<> renew_lease(const Job& job) {
    require_lease(job, request_.lease);
    return renew_lease();
  }

  Task<> renew_lease() {
    const ReportVerdict renewal = co_await append_report(jobs_.store, {.user = lease_.user,
                                                                       .job = request_.job,
                                                                       .lease = std::string{request_.lease},
                                                                       .essential = true,
                                                                       .now = jobs_.store.now()});
    if (renewal.result == ReportResult::lease_lost) require_lease(co_await load(), request_.lease);
  }

  [[nodiscard]] Problem refusal_for_rate(Duration wait) const {
    const auto seconds = [](std::size_t amount, RateLimit rate) {
      return rate ? static_cast<double>(amount) / *rate : 0;
    };
    const bool by_bytes = seconds(report_.bytes, limits_.job_bytes_per_second) >
                          seconds(report_.events.size(), limits_.job_events_per_second);
    const bool by_strain = charge_.burst == Duration::zero();
    return refuse({.limit = by_strain  ? "load"
                            : by_bytes ? "limits.job_bytes_per_second"
                                       : "limits.job_events_per_second",
                   .detail = fmt::format("the report came {} ms before its pause was over", to_ms(wait)),
                   .hint = "The job is reporting too fast. Wait, then send the same batch again.",
                   .retry_after = std::min(wait, lease_.period / 3)});
  }

  [[nodiscard]] ReportReply reply(Duration wait, std::string answers) const {
    const auto third_of_lease = std::chrono::floor<std::chrono::milliseconds>(lease_.period / 3);
    return {.pause = std::min<Duration>(std::max(wait, reader_pause_), third_of_lease),
            .progress_interval = progress_settings(*settings_).policy(lease_.progress, level_).interval,
            .answers = std::move(answers)};
  }

  Jobs& jobs_;
  const ReportRequest& request_;
  Lease lease_;
  std::shared_ptr<const Settings> settings_;
  const Limits& limits_;
  LoadLevel level_;
  Time received_at_ = jobs_.store.now();
  Report report_;
  ReportSizes sizes_{report_};
  Charge charge_;
  CheckpointBudget checkpoints_;
  Awaiting awaiting_;
  Duration reader_pause_{};
  bool is_excess_ = false;
};

}  // namespace

Task<ReportReply> accept_report(Jobs& jobs, ReportRequest request) try {
  const auto partition = partition_of_job(request.job);
  if (!partition) throw no_such_job(request.job);
  auto lease = Lease::parse(request.lease);
  if (!lease || partition_of(lease->user) != partition) {
    throw Problem{409, "lease_lost", fmt::format("Weir-Lease is not a lease of job {}", request.job)};
  }
  if (is_clock_stale(jobs.store)) co_await jobs.store.read_clock(*partition);
  ReportHandler handler{jobs, request, std::move(*lease)};
  ReportReply reply = co_await handler.run();
  jobs.metrics.note_pause(reply.pause);
  co_return reply;
} catch (const Problem& problem) {
  jobs.metrics.note_rejected_report(request.body, problem);
  throw;
}

}  // namespace weir

#include "server/jobs/job_metrics.hpp"

#include "platform/log/log.hpp"
#include "platform/metrics/exposition.hpp"
#include "server/jobs/timeline.hpp"

namespace weir {
namespace {

std::string_view message_for(const std::optional<Job>& before, const Job& job) {
  if (!before) return "job submitted";
  if (job.ended()) return "job ended";
  if (job.status == Status::running) return "job started";
  if (job.status == Status::waiting) return job.waits_for(WaitingFor::input) ? "job parked" : "job waiting";
  return before->status == Status::running ? "job retrying" : "job queued";
}

// Weir's own word for why an attempt was given up. The message beside it is the worker's, and is left out.
std::string cause_of(const Job& job, std::span<const NewEvent> events) {
  if (events.empty() || events.back().head.type != EventType::retrying)
    return std::string{failure_reason(job)};
  return json::Object{events.back().data}.required_string("reason");
}

void log_change(const std::optional<Job>& before, const Job& job, std::span<const NewEvent> events,
                Time now) {
  const log::Level level = job.dead ? log::Level::warn : log::Level::info;
  if (!log::enabled(level)) return;
  json::Writer fields{255};
  fields.add("job", job.id)
      .add("job_type", job.type)
      .add("user", job.user.name)
      .add_if("tenant", job.user.tenant)
      .add_if("session", job.session)
      .add_if("traceparent", job.traceparent)
      .add("status", statuses[job.status]);
  if (job.status == Status::pending) fields.add("pending_reason", pending_reasons[job.pending_reason]);
  if (job.attempt > 0) fields.add("attempt", job.attempt).add_if("worker", job.worker);
  if (before) fields.add("after_ms", to_ms(now - before->status_since));
  fields.add_if("cause", cause_of(job, events));
  if (job.dead) fields.add("dead", true);
  log::write(level, message_for(before, job), fields);
}

}  // namespace

void JobMetrics::note_change(const std::optional<Job>& before, const Job& job,
                             std::span<const NewEvent> events, Time now) {
  if (before && before->status == job.status && before->pending_reason == job.pending_reason) return;

  OfType& type = by_type[job.type];
  const Duration spent = before ? now - before->status_since : Duration{};
  type.entered[job.status].add();
  if (!before) type.submitted.add();
  if (job.status == Status::running) type.wait.observe(spent);
  if (before && before->status == Status::running) {
    type.run.observe(spent);
    if (job.status == Status::pending && !job.attempt_unspent) type.retried.add();
  }
  if (job.dead) type.dead_letters.add();
  log_change(before, job, events, now);
}

ReportSizes::ReportSizes(const Report& report)
    : progress_lines_{report.progress_lines},
      progress_bytes_{report.progress ? report.progress->data.size() : 0} {
  for (const auto& [head, data] : report.events) {
    if (head.type == EventType::log || head.type == EventType::partial_result) {
      (head.type == EventType::log ? logs_ : partial_results_).add(metrics::sizes, std::ssize(data));
    } else {
      others_.emplace_back(head.type, data.size());
    }
  }
}

void ReportSizes::count_in(JobMetrics& metrics) const {
  auto& received = metrics.received;
  received[EventType::log].add(logs_);
  received[EventType::partial_result].add(partial_results_);
  for (const auto& [type, bytes] : others_) received[type].observe(static_cast<std::int64_t>(bytes));
  // Only a report's last progress is kept, so its size stands for them all.
  if (progress_lines_ > 0)
    received[EventType::progress].observe(static_cast<std::int64_t>(progress_bytes_), progress_lines_);
}

void JobMetrics::note_claim_request(const std::vector<std::string>& types) {
  // Asking for a type that has no jobs must not use up a label.
  for (const std::string& name : types) {
    if (OfType* type = by_type.find(name)) type->claims.add();
  }
}

void JobMetrics::note_rejected_report(std::string_view body, const Problem& problem) {
  std::uint64_t events = 0;
  while (!body.empty()) events += trim(take_until(body, '\n')).empty() ? 0 : 1;
  rejected[problem.code].add(events);
}

void JobMetrics::note_pause(Duration pause) {
  if (pause <= Duration::zero()) return;
  pauses.add();
  time_paused.add(pause);
}

void JobMetrics::expose(metrics::Exposition& out) const {
  const auto types = by_type.all();
  const auto for_each_type = [&](auto member) {
    for (const auto& [name, type] : types) out.add({{"type", name}}, std::invoke(member, *type));
  };
  out.counter("weir_jobs_submitted_total", "Jobs submitted.");
  for_each_type(&OfType::submitted);
  out.counter("weir_jobs_ended_total", "Jobs that ended, by how.");
  for (const auto& [name, type] : types) {
    for (const Status status : {Status::completed, Status::failed, Status::canceled})
      out.add({{"type", name}, {"status", statuses[status]}}, type->entered[status]);
  }
  out.counter("weir_job_retries_total", "Attempts that failed or were lost, and will be made again.");
  for_each_type(&OfType::retried);
  out.counter("weir_job_dead_letters_total", "Jobs that ran out of attempts.");
  for_each_type(&OfType::dead_letters);
  out.counter("weir_claim_requests_total", "Times that a worker asked for jobs of the type.");
  for_each_type(&OfType::claims);
  out.histogram("weir_job_wait_seconds", "From joining the queue to the start of an attempt.");
  for_each_type(&OfType::wait);
  out.histogram("weir_job_run_seconds", "How long attempts ran.");
  for_each_type(&OfType::run);

  out.histogram("weir_event_size_bytes", "The data of the events accepted from workers.");
  for (std::size_t type = 0; type < event_kinds.size(); ++type) {
    if (event_kinds[type].from_worker) out.add({{"type", event_kinds[type].name}}, received.each[type]);
  }
  out.counter("weir_events_rejected_total", "Events in reports that were refused, by the problem's code.")
      .add_each("reason", rejected);
  out.counter("weir_worker_pauses_total", "Replies that told a worker to wait.").add(pauses);
  out.counter("weir_worker_pause_seconds_total", "How long they were told to wait.")
      .add(time_paused.seconds());
}

}  // namespace weir

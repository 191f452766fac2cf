#include "rules/job_json.hpp"

#include <fmt/format.h>

#include "rules/deadlines.hpp"
#include "rules/progress.hpp"
#include "rules/redaction.hpp"
#include "rules/reference.hpp"

namespace weir {
namespace {

using json::or_null;

constexpr std::size_t usual_job_bytes = 1023;

std::string questions_json(const Job& job, const JobView& view) {
  std::vector<std::string> questions{view.earlier_questions.begin(), view.earlier_questions.end()};
  for (const Question& question : job.questions) questions.push_back(question_json(job.id, question));
  return json::array(questions);
}

std::string_view pending_reason(const Job& job, const JobView& view) {
  if (job.status != Status::pending) return {};
  return view.held_by.empty() ? pending_reasons[job.pending_reason] : view.held_by;
}

}  // namespace

json::Writer job_json(const Job& job, const JobView& view) {
  const std::string& progress = job.activity.progress;
  const auto awaited = job.awaited();
  json::Writer out{usual_job_bytes};
  out.add("id", job.id)
      .add("type", job.type)
      .add("user", job.user.name)
      .add("tenant", or_null(job.user.tenant))
      .add("session", or_null(job.session))
      .add("ref", or_null(job.ref))
      .add("tags", job.tags)
      .add("priority", priorities[job.priority])
      .add("status", statuses[job.status])
      .add("pending_reason", or_null(pending_reason(job, view)))
      .add("waiting_for", or_null(awaited ? waits[*awaited] : ""))
      .add("wake_at", job.waits_for(WaitingFor::children) ? std::nullopt : job.wake_at)
      .add("version", job.version)
      .add("parent", or_null(job.parent ? job.parent->id : std::string_view{}))
      .add("child_count", job.children.count)
      .add("checkpoint_count", job.checkpoints.count)
      .add("concurrency_key", or_null(job.concurrency_key))
      .add("unique_key", or_null(job.unique_key))
      .add("attempt", job.attempt)
      .add("attempts", job.rules.attempts)
      .add("worker", view.for_user_token ? std::nullopt : or_null(job.worker))
      .add("input", json::Raw{view.for_user_token && job.rules.hide_input ? "" : refer(job.id, job.input)})
      .add("input_files",
           json::Raw{view.for_user_token && job.rules.hide_input ? "[]" : files_json(job.input_files)})
      .add("progress", json::Raw{progress.empty() ? "" : Progress::decode(progress).data})
      .add("questions", json::Raw{questions_json(job, view)})
      .add("state", json::Raw{refer(job.id, job.state)})
      .add("result", json::Raw{refer(job.id, job.result)})
      .add("files", json::Raw{files_json(job.files)})
      .add("error", json::Raw{refer(job.id, error_for(job, view.for_user_token))})
      .add("dead", job.is_dead_letter())
      .add("retry_of", or_null(job.retry_of))
      .add("retried_as", or_null(job.retried_as))
      .add("cursor", job.extent.cursor.text())
      .add("head", job.extent.head.text())
      .add("created_at", job.created_at)
      .add("started_at", job.started_at)
      .add("last_report_at", job.activity.last_report_at)
      .add("deadline", deadline_of(job))
      .add("finished_at", job.finished_at)
      .add("traceparent", or_null(job.traceparent))
      .add("meta", json::Raw{job.meta});
  return out;
}

std::string question_json(const JobId& job, const Question& question) {
  // What was asked is an object; its own members follow these three.
  return fmt::format(R"({{"answered":{},"timed_out":{},"answer":{},{})", question.answer.has_value(),
                     question.timed_out, refer(job, question.answer), refer(job, question.asked, 1));
}

std::string answers_json(const Job& job) {
  if (!job.has_answers()) return {};
  json::Writer answers;
  for (const Question& question : job.questions) {
    if (question.answer) answers.add(question.key, json::Raw{refer(job.id, question.answer)});
  }
  return answers.finish();
}

Job as_submitted(const Job& job) {
  const Receipt receipt = job.receipt.value_or(Receipt{});
  const bool claimed = !receipt.lease.empty();
  const Cursor start = job.extent.cursor;
  const bool scheduled = job.run_at > job.created_at;
  const PendingReason unscheduled = receipt.deferred ? PendingReason::deferred : PendingReason::queued;
  return {.id = job.id,
          .type = job.type,
          .user = job.user,
          .session = job.session,
          .ref = job.ref,
          .traceparent = job.traceparent,
          .tags = job.tags,
          .retry_of = job.retry_of,
          .priority = job.priority,
          .rules = job.rules,
          .input = job.input,
          .input_files = job.input_files,
          .meta = job.meta,
          .concurrency_key = job.concurrency_key,
          .unique_key = job.unique_key,
          .status = claimed ? Status::running : Status::pending,
          .pending_reason = scheduled ? PendingReason::scheduled : unscheduled,
          .version = job.version,
          .attempt = claimed ? 1U : 0U,
          .lease = receipt.lease,
          .created_at = job.created_at,
          .status_since = job.created_at,
          .started_at = claimed ? std::optional{job.created_at} : std::nullopt,
          .wake_at = scheduled ? job.run_at : std::nullopt,
          .extent = {.cursor = start, .head = {start.epoch, start.seq + (claimed ? 2 : 1)}}};
}

}  // namespace weir

#include <fmt/format.h>

#include "platform/runtime/concurrency.hpp"
#include "rules/job_json.hpp"
#include "server/files/inputs.hpp"
#include "server/jobs/access.hpp"
#include "server/jobs/retry.hpp"
#include "server/jobs/submit_body.hpp"
#include "server/rest/bulk.hpp"
#include "server/rest/routes.hpp"

namespace weir::rest {
namespace {

Answer answer_to_submit(const Call& call, const Submitted& submitted) {
  // The job of a unique key is another submit's, so its lease is not this caller's.
  if (submitted.kind == Submitted::duplicate)
    return {200, job_json(*submitted.job, {call.by_user_token()}).finish()};
  Job job = submitted.job->receipt ? as_submitted(*submitted.job) : *submitted.job;
  // This reply is also the claim.
  if (job.status == Status::running) job.traceparent = call.jobs.tracer.traceparent_of_attempt(job);
  json::Writer reply = job_json(job, {call.by_user_token()});
  if (job.status == Status::running) {
    reply.add("lease", job.lease).add("lease_ms", to_ms(job.rules.lease));
    reply.add("checkpoints", json::Writer{}).add("children", json::Writer{}).add("notes", json::Raw{"[]"});
  }
  if (job.deferred()) reply.add("result_url", result_url(call.services.signer, call.base_url(), job.id));
  const int created = job.deferred() ? 202 : 201;
  return {submitted.kind == Submitted::repeat ? 200 : created, reply.finish()};
}

// Gathered submits are those of unrelated callers, which share a request and nothing else.
enum class Sent { alone, gathered, as_backlog };

Submission submission_of(const Call& call, const json::Object& body, Sent sent) {
  check_submit_fields(body);
  Submission submission = read_submission(body, call.settings->limits, call.jobs.store.now());
  submission.user = call.user(body.string("user"), body.string("tenant"));
  if (submission.traceparent.empty() && sent != Sent::gathered)
    submission.traceparent = call.header("traceparent").value_or("");
  if (!call.caller.session.empty()) submission.session = call.caller.session;
  if (!body.string("idempotency_key"))
    submission.idempotency_key = call.header("Idempotency-Key").value_or("");
  return submission;
}

void check_may_submit(const Call& call, const JobType& type, Priority priority) {
  if (!may_submit(call.caller, type)) {
    throw forbidden(type.is_public
                        ? fmt::format("{} needs a token with the scope `{}`", type.name, type.scope)
                        : fmt::format("{} is not public, so a user token cannot submit it", type.name));
  }
  if (call.by_user_token() && priority == Priority::high)
    throw forbidden("a user token cannot submit at high `priority`");
}

Task<Submitted> submit_described(Call& call, const json::Object& body, Sent sent) {
  std::string type = body.required_string("type");
  Submission submission = submission_of(call, body, sent);
  const User& user = submission.user;
  submission.dispatcher = &call.services.dispatchers.here();
  submission.by_back_end = !call.by_user_token();
  submission.in_bulk = sent == Sent::as_backlog;
  const bool spares_user =
      submission.in_bulk && !call.settings->limits_for(user.tenant).requests_per_user_is_set;
  if (!call.by_user_token()) co_await forward_errors(call.charge(spares_user ? User{user.tenant} : user));

  submission.type = co_await call.jobs.types.get(std::move(type));
  check_may_submit(call, *submission.type, submission.priority);
  if (call.by_user_token() && submission.claim) throw forbidden("a user token cannot `claim` a job");
  if (const auto files = body.object("files"))
    co_return co_await submit_with_files(call.services.files, std::move(submission), *files);
  co_return co_await forward_errors(submit(call.jobs, std::move(submission)));
}

Task<> submit_job(Call& call) {
  if (call.by_user_token()) co_await forward_errors(call.charge(call.caller.user));
  const json::Object body = co_await call.json_body();
  const Submitted submitted = co_await forward_errors(submit_described(call, body, Sent::alone));
  if (call.header("Weir-Actor"))
    call.audit_details.add("job", submitted.job->id).add("type", submitted.job->type);
  co_await reply_to_submit(call, submitted);
}

Task<Answer> submit_item(Call& call, const json::Object& item, Sent sent, KeyTurns& turns) {
  const KeyTurns::Turn turn = co_await turns.wait_for_turn(item);
  co_return answer_to_submit(call, co_await forward_errors(submit_described(call, item, sent)));
}

Task<> submit_in_bulk(Call& call) {
  if (call.header("Idempotency-Key"))
    throw invalid("in bulk, each job has its own `idempotency_key`, not the header");
  const json::Object body = co_await read_bulk(call);
  body.allow_only({"jobs", "backlog"});
  const Sent sent = body.boolean("backlog") == false ? Sent::gathered : Sent::as_backlog;
  const auto items = items_in(call.settings->limits, body, "jobs", sent == Sent::gathered ? "the body" : "");
  KeyTurns turns;
  std::vector<Task<Answer>> answers;
  answers.reserve(items.size());
  for (const json::Object& item : items) answers.push_back(submit_item(call, item, sent, turns));
  co_await reply_in_bulk(call, std::move(answers));
}

Task<> retry_job(Call& call) {
  const Job job = co_await charged_job(call);
  check_may_submit(call, *co_await call.jobs.types.get(job.type), job.priority);
  const json::Object body = co_await call.json_body();
  body.allow_only({"resume", "again"});
  const Retry how{
      .resume = body.boolean("resume").value_or(false),
      .repeat = body.boolean("again") == true ? Retry::Repeat::always : Retry::Repeat::after_failure,
      .idempotency_key = std::string{call.header("Idempotency-Key").value_or("")}};
  const Submitted submitted = co_await retry(call.jobs, job, how);
  call.audit_details.add("resume", how.resume).add("job", submitted.job->id);
  co_await reply_to_submit(call, submitted);
}

}  // namespace

Task<> reply_to_submit(Call& call, const Submitted& submitted) {
  call.exchange.add_header("Location", "/v1/jobs/" + submitted.job->id);
  auto [status, body] = answer_to_submit(call, submitted);
  return call.reply(status, std::move(body));
}

void add_submit_routes(Router& router) {
  router.add({"POST", "/v1/jobs", apps_and_users, submit_job, {"job.submit", Audit::only_by_person}});
  router.add({"POST", "/v1/bulk/jobs", apps, submit_in_bulk});
  router.add({"POST", "/v1/jobs/{id}/retry", apps_and_users, retry_job, routine("job.retry")});
}

}  // namespace weir::rest

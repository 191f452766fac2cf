#include "api/routes.hpp"
#include "core/job_json.hpp"
#include "jobs/control.hpp"
#include "jobs/job_limits.hpp"
#include "jobs/listing.hpp"
#include "stream/page.hpp"

namespace weir::api {
namespace {

Task<> reply_with_job(Call& call, const Job& job, std::string_view held_by = {}) {
  return call.reply(200, job_json(job, {call.by_user_token(), held_by}).finish());
}

Task<> wait_for_end(Call& call, const Job& job, Instant deadline) {
  const auto seat = call.seat_for_poll(job.user);
  Reader reader{call.hub(),
                {job.user, job.id, job.extent.head, EventFilter::only({}), false, ReadSpec::Stay::waiting}};
  co_await reader.open();
  Vigil vigil{call.hub(), reader, call.exchange, deadline};
  co_await vigil.until_done();
}

Task<> get_job(Call& call) {
  const auto wait_ms = call.number("wait_ms", 0, INT64_MAX);
  Job job = co_await charged_job(call);
  if (wait_ms > 0 && !job.ended()) {
    co_await wait_for_end(call, job, wait_deadline(wait_ms));
    job = co_await call.job();
  }
  const Limits& limits = call.settings->limits_for(job.user.tenant);
  co_await reply_with_job(call, job, co_await running_limit_holding(call.jobs.store, job, limits));
}

JobQuery read_job_query(const Call& call) {
  JobQuery query{.tenant = call.parameter("tenant"),
                 .type = call.parameter("type"),
                 .ref = call.parameter("ref"),
                 .limit = static_cast<std::size_t>(call.number("limit", 1, 1000).value_or(50)),
                 .after = call.parameter("after").value_or("")};
  if (call.by_user_token() || call.parameter("user"))
    query.user = call.user(call.parameter("user"), query.tenant);
  if (const auto status = call.parameter("status")) {
    query.status = statuses.find(*status);
    if (!query.status) throw invalid("`status` must be " + statuses.choices());
  }
  if (const auto dead = call.parameter("dead")) {
    if (dead != "true" && dead != "false") throw invalid("`dead` must be true or false");
    query.dead = dead == "true";
  }
  return query;
}

Task<> get_jobs(Call& call) {
  JobQuery query = read_job_query(call);
  co_await call.charge_read(query.user.value_or(User{}));
  const JobList list = co_await list_jobs(call.jobs, std::move(query));
  std::vector<json::Writer> jobs;
  jobs.reserve(list.jobs.size());
  for (const Job& job : list.jobs) jobs.push_back(job_json(job, {call.by_user_token()}));
  const auto next = list.next.empty() ? std::nullopt : std::optional{list.next};
  co_await call.reply(200, json::Writer{}.add("jobs", jobs).add("next", next).finish());
}

Task<> delete_job(Call& call) {
  co_await call.jobs.ledger.erase(co_await call.job());
  call.exchange.respond({.status = 204});
}

// A cancel that stops a job is never refused for rate: it is how a user gets back under a limit.
Task<> cancel_job(Call& call) {
  Job job = co_await call.job();
  if (job.ended()) co_await call.charge_read(job.user);
  co_await reply_with_job(call, co_await cancel(call.jobs, std::move(job)));
}

Task<> answer_job(Call& call) {
  Job job = co_await charged_job(call);
  const json::Object body = co_await call.json_body();
  body.allow_only({"key", "data"});
  co_await reply_with_job(call, co_await answer(call.jobs, std::move(job), body.required_string("key"),
                                                json::one_line(body.raw("data").value_or("null"))));
}

}  // namespace

// A token is charged before the store is asked anything; a key's user is known only from the job.
Task<Job> charged_job(Call& call) {
  if (call.by_user_token()) co_await call.charge_read(call.caller.user);
  Job job = co_await call.job();
  if (!call.by_user_token()) co_await call.charge_read(job.user);
  co_return job;
}

void add_job_routes(Router& router) {
  router.add({"GET", "/v1/jobs", apps_and_users, get_jobs});
  router.add({"GET", "/v1/jobs/{id}", job_readers, get_job});
  router.add({"DELETE", "/v1/jobs/{id}", apps, delete_job});
  router.add({"POST", "/v1/jobs/{id}/cancel", apps_and_users, cancel_job});
  router.add({"POST", "/v1/jobs/{id}/input", apps_and_users, answer_job});
}

}  // namespace weir::api

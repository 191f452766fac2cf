#include <set>

#include "platform/net/close_watch.hpp"
#include "platform/runtime/world.hpp"
#include "rules/job_json.hpp"
#include "server/jobs/checkpoints.hpp"
#include "server/jobs/job_metrics.hpp"
#include "server/jobs/reports.hpp"
#include "server/rest/bulk.hpp"
#include "server/rest/routes.hpp"

namespace weir::rest {
namespace {

constexpr std::size_t max_types_in_claim = 1000, max_versions_in_claim = 16;
constexpr std::uint64_t max_batch = largest_number;

Task<json::Writer> claim_json(Jobs& jobs, const Job& job, std::int64_t waited_ms = 0) {
  const EarlierWork earlier = co_await earlier_work(jobs.store, job);
  json::Writer claim;
  claim.add("job", job_json(job, {.earlier_questions = earlier.questions}))
      .add("lease", job.lease)
      .add("lease_ms", to_ms(job.rules.lease));
  claim.add("checkpoints", json::Raw{earlier.checkpoints}).add("children", json::Raw{earlier.children});
  claim.add("notes", json::Raw{json::array(earlier.notes)}).add("waited_ms", waited_ms);
  claim.add_if("traceparent", jobs.tracer.traceparent_of_attempt(job));
  co_return claim;
}

std::set<std::uint32_t> read_versions(const std::optional<json::Object>& by_type, const std::string& type) {
  const auto list = by_type ? by_type->raw(type) : std::nullopt;
  if (!list) return {1};
  const auto wrong = [&] {
    return by_type->wrong(type, "a list of 1 to 16 versions, each a whole number from 1");
  };
  if (!list->starts_with('[')) throw wrong();
  std::set<std::uint32_t> versions;
  for (const std::string_view item : json::elements(*list, "`versions`")) {
    const auto version = parse_number<std::uint32_t>(item);
    if (version < 1U || version > max_type_version) throw wrong();
    versions.insert(*version);
  }
  if (versions.empty() || versions.size() > max_versions_in_claim) throw wrong();
  return versions;
}

std::string worker_name(const json::Object& body) {
  std::string name = body.string("worker").value_or("");
  check_name("worker", name);
  return name;
}

ClaimRequest read_claim_request(const json::Object& body) {
  body.allow_only({"types", "versions", "max", "wait_ms", "worker"});
  return {.types = read_claimed_types(body),
          .max = static_cast<std::size_t>(body.integer("max", 1, 1'000'000).value_or(1)),
          .worker = worker_name(body),
          .wait_until = wait_deadline(body.integer("wait_ms", 0))};
}

// `wake` is notified if the caller hangs up, or else the request does not wait.
Task<std::string> answer_claim(Call& call, ClaimRequest request, Signal& wake) {
  const Instant received = steady_now();
  call.jobs.metrics.note_claim_request(names_of(request.types));
  call.services.workers.note_claim(request.worker, request.types);
  const auto permit = call.services.waiting_claims.enter(call.settings->limits.waiting_claims);
  auto claimed = co_await call.services.dispatchers.here().claim(std::move(request), wake,
                                                                 [&] { return call.exchange.closed(); });
  std::vector<Task<json::Writer>> claims;
  for (const JobPtr& started : claimed.jobs) {
    const Job& job = *started;
    // Left to its lease, a job that no worker heard of would wait for nothing and lose an attempt.
    if (call.exchange.closed()) co_await release(call.jobs, job, job.lease, Transition::Work::not_begun);
    // From this a worker knows, on its own clock, a moment at which the lease had not yet begun.
    const auto waited = steady_now() - received - (call.jobs.store.now() - job.status_since);
    const auto waited_ms = std::chrono::floor<std::chrono::milliseconds>(waited).count();
    claims.push_back(claim_json(call.jobs, job, std::max<std::int64_t>(waited_ms, 0)));
  }
  json::Writer reply;
  reply.add("claims", co_await all(std::move(claims)));
  if (!claimed.undeclared.empty()) reply.add("undeclared", claimed.undeclared);
  co_return reply.finish();
}

Task<> claim_jobs(Call& call) {
  ClaimRequest request = read_claim_request(co_await call.json_body());
  Signal wake;
  const net::CloseWatch watch{call.exchange, wake};
  co_await call.reply(200, co_await answer_claim(call, std::move(request), wake));
}

Task<> claim_job(Call& call) {
  const json::Object body = co_await call.json_body();
  body.allow_only({"worker"});
  std::string worker = worker_name(body);
  const Job job = co_await claim_by_id(call.jobs, co_await call.job(), std::move(worker));
  co_await call.reply(200, (co_await claim_json(call.jobs, job)).finish());
}

Task<> release_job(Call& call) {
  const std::string lease{call.lease()};
  const json::Object body = co_await call.json_body();
  body.allow_only({"started"});
  const auto work = body.boolean("started") == false ? Transition::Work::not_begun : Transition::Work::begun;
  co_await call.reply(200, job_json(co_await release(call.jobs, co_await call.job(), lease, work)).finish());
}

std::string receipt_json(const ReportReply& reply) {
  return json::Writer{}
      .add("pause_ms", to_ms(reply.pause))
      .add("progress_interval_ms", to_ms(reply.progress_interval))
      .add_if("answers", json::Raw{reply.answers})
      .finish();
}

Task<> report(Call& call) {
  ReportRequest request{.job = JobId{call.name}, .lease = call.lease()};
  if (const auto batch = call.header("Weir-Batch")) {
    request.batch = parse_number<std::uint64_t>(*batch);
    if (request.batch < 1U || request.batch > max_batch)
      throw invalid("Weir-Batch must be a whole number from 1");
  }
  request.body = co_await call.body();
  co_await call.reply(200, receipt_json(co_await accept_report(call.jobs, std::move(request))));
}

Task<Answer> report_item(Call& call, const json::Object& item) {
  item.allow_only({"job", "lease", "batch", "events"});
  const std::string lease = item.required_string("lease");
  std::string lines;
  for (const std::string_view event : json::elements(item.raw("events").value_or("[]"), "`events`")) {
    json::append_one_line(lines, event);
    lines += '\n';
  }
  const ReportRequest request{item.required_string("job"), lease, item.integer("batch", 1, max_batch), lines};
  co_return Answer{.body = receipt_json(co_await accept_report(call.jobs, request))};
}

// A job whose end was not taken still fills one of the worker's slots.
Task<Answer> claim_after_reports(Call& call, const json::Object& body, std::size_t unaccepted) {
  body.allow_only({"types", "versions", "max", "worker"});
  ClaimRequest request = read_claim_request(body);
  if (request.max <= unaccepted) co_return Answer{.body = R"({"claims":[]})"};
  request.max -= unaccepted;
  Signal wake;
  co_return Answer{.body = co_await answer_claim(call, std::move(request), wake)};
}

Task<> report_in_bulk(Call& call) {
  const json::Object body = co_await read_bulk(call);
  body.allow_only({"reports", "claim"});
  const auto items = items_in(call.settings->limits, body, "reports");
  const auto claim = body.object("claim");
  std::set<std::string> jobs;
  std::vector<Task<Answer>> answers;
  for (const json::Object& item : items) {
    // Items are not served in order, and a job's reports must be.
    if (!jobs.insert(item.required_string("job")).second)
      throw item.wrong("job", "in no other report of the request");
    answers.push_back(report_item(call, item));
  }
  LastItem last;
  if (claim) last = std::bind_front(claim_after_reports, std::ref(call), std::cref(*claim));
  co_await reply_in_bulk(call, std::move(answers), std::move(last));
}

}  // namespace

Versions read_claimed_types(const json::Object& body) {
  auto types = body.strings("types").value_or(std::vector<std::string>{});
  if (types.empty() || types.size() > max_types_in_claim)
    throw body.wrong("types", "a list of 1 to 1000 type names");
  const auto by_type = body.object("versions");
  Versions versions;
  for (const std::string& type : types) {
    check_type_name(type);
    versions[type] = read_versions(by_type, type);
  }
  return versions;
}

void add_worker_routes(Router& router) {
  router.add({"POST", "/v1/jobs/{id}/events", workers, report});
  router.add({"POST", "/v1/bulk/reports", workers, report_in_bulk});
  router.add({"POST", "/v1/claims", workers, claim_jobs});
  router.add({"POST", "/v1/jobs/{id}/claim", workers, claim_job});
  router.add({"POST", "/v1/jobs/{id}/release", workers, release_job});
}

}  // namespace weir::rest

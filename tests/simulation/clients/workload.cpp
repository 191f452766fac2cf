// How work comes: submits, schedules, tool calls and their readers.
#include "clients/workload.hpp"

#include <algorithm>

#include "clients/direct_worker.hpp"
#include "clients/file_transfers.hpp"
#include "clients/job_plan.hpp"
#include "clients/job_search.hpp"
#include "clients/mcp_caller.hpp"

namespace weir::simulator {

Task<> Workload::prepare() {
  for (const auto& [type, definition] : context_.scenario.definitions)
    co_await admin_.demand({"PUT", "/v1/types/" + type, {}, definition});
  // Two have one name, so that only the tenant keeps them apart.
  for (const std::string_view key : {"acme/ann", "acme/bob", "/ann", "brief/eve", "/dan"}) {
    const std::string tenant{model::tenant_of(key)}, name{key.substr(tenant.size() + 1)};
    const std::string minted = co_await admin_.demand(
        {"POST", "/v1/tokens", {}, json::Writer{}.add("user", name).add_if("tenant", tenant).finish()});
    const std::string token = json::text_at(minted, {"token"});
    accounts_.push_back({std::string{key}, tenant, name, std::make_unique<Caller>(context_, token)});
  }
  co_await put_schedule(Operator::paused_schedule, "*/3 * * * * *", "", "ann");
  co_await put_schedule(Operator::tenants_schedule, "*/10 * * * * *", Operator::erased_tenant, "fay");
}

Task<> Workload::put_schedule(std::string name, std::string cron, std::string tenant, std::string user) {
  json::Writer job, schedule;
  job.add("type", "plain").add("user", user).add_if("tenant", tenant);
  job.add("input", json::Writer{}.add("steps", dice_.between(1, 8)));
  schedule.add("cron", cron).add("overlap", dice_.one_of({"skip", "allow"})).add("job", job);
  co_await admin_.demand({"PUT", "/v1/schedules/" + name, {}, schedule.finish()});
}

Task<> Workload::run_schedule() {
  const auto reply = co_await admin_.insist({"POST",
                                             fmt::format("/v1/schedules/{}/run", Operator::paused_schedule),
                                             {{"Idempotency-Key", random_token(8)}}});
  if (has_succeeded(reply)) take_job(*std::ranges::find(accounts_, "/ann", &Account::key), reply->body);
}

void Workload::start() {
  for (Account& account : accounts_) add_reader(account, "", "0.0");
  context_.after(dice_.between(1s, 30s), [this] { add_reader(dice_.one_of(accounts_), "", ""); });
  mcp_calls_.start(call_tools(context_, accounts_.front()));
  context_.tasks.start(answer_questions());

  const std::initializer_list<std::pair<Task<> (Workload::*)(), Duration>> mean_gaps{
      {&Workload::submit, context_.scenario.submit_gap},
      {&Workload::submit_in_bulk, 15s},
      {&Workload::submit_unfit, 10s},
      {&Workload::download, 1s},
      {&Workload::resend_webhook, 2s},
      {&Workload::run_schedule, 15s},
      {&Workload::look_at_job, 1s},
      {&Workload::cancel_job, 5s},
      {&Workload::cancel_parent, 1s},
      {&Workload::erase_job, 10s},
      {&Workload::erase_user, 30s},
      {&Workload::retry_job, 4s},
      {&Workload::pry, 3s},
      {&Workload::pause_type, 20s},
      {&Workload::announce_resource, 10s}};
  const auto keep = [&](TaskGroup& group, std::function<Task<>()> action, Duration mean_gap) {
    context_.tasks.start(keep_doing(group, std::move(action), mean_gap));
  };
  for (const auto& [action, mean_gap] : mean_gaps) keep(actions_, std::bind_front(action, this), mean_gap);
  keep(actions_, [this] { return list_matching_jobs(context_, admin_); }, 1500ms);
  keep(actions_, [this] { return group_failures(context_, admin_); }, 8s);
  keep(actions_, [this] { return operator_.pause_schedule(); }, 20s);
  keep(actions_, [this] { return operator_.erase_tenant(); }, 25s);
  keep(actions_, [this] { return operator_.change_version(); }, 12s);
  keep(operations_, [this] { return operator_.run_operation(); }, 7s);
}

Task<> Workload::keep_doing(TaskGroup& group, std::function<Task<>()> action, Duration mean_gap) {
  while (true) {
    co_await sleep_for(dice_.between(0s, 2 * mean_gap));
    if (!context_.brings_work()) co_return;
    group.start(action());
  }
}

Task<> Workload::wind_down() {
  co_await actions_.join();
  co_await admin_.demand({"DELETE", fmt::format("/v1/schedules/{}", Operator::paused_schedule)});
  // It may have gone with its tenant.
  co_await admin_.insist({"DELETE", fmt::format("/v1/schedules/{}", Operator::tenants_schedule)});
  for (const auto& [type, definition] : context_.scenario.definitions)
    co_await admin_.demand({"POST", "/v1/types/" + type + "/resume"});
}

std::string Workload::straggler() const {
  if (mcp_calls_.running() > 0) return "an MCP call";
  if (operations_.running() > 0) return "a bulk operation";
  for (const EventReader& reader : readers_) {
    if (!reader.is_caught_up()) return reader.name();
  }
  return {};
}

json::Writer Workload::choose_submission(const Account& account, const std::string& type) {
  json::Writer body;
  body.add("type", type).add("user", account.name).add_if("tenant", account.tenant);
  body.add("input", json::Raw{JobPlan::choose(dice_, type).json()})
      .add("priority", dice_.one_of({"low", "normal", "normal"}));
  if (type == "keyed") body.add("concurrency_key", dice_.one_of({"x", "x", "y"}));
  std::vector<std::string> tags;
  std::ranges::copy_if(job_tags, std::back_inserter(tags),
                       [&](const char* /*tag*/) { return dice_.chance(0.4); });
  if (!tags.empty()) body.add("tags", tags);
  if (dice_.chance(0.15)) body.add("unique_key", "u");
  if (type != "direct" && dice_.chance(0.15)) body.add("delay_ms", dice_.between(1, 4000));
  return body;
}

Task<> Workload::submit() {
  Account& account = dice_.one_of(accounts_);
  const std::string type =
      dice_.one_of({"plain", "plain", "once", "timed", "scarce", "rated", "keyed", "direct", "direct"});
  json::Writer body = choose_submission(account, type);
  const bool claims = type == "direct" && dice_.chance(0.5);
  if (claims) body.add("claim", true);
  Caller& caller = claims || dice_.chance(0.5) ? admin_ : *account.caller;
  const std::string key = random_token(8);
  if (dice_.chance(0.3)) {
    const std::string trace = fmt::format("{:032x}", dice_.between(1, INT32_MAX));
    body.add("traceparent", fmt::format("00-{}-00f067aa0ba902b7-01", trace));
    context_.ledger.note_trace_asked(key, trace);
  }
  const std::string file = choose_file(dice_);
  const std::string upload = dice_.chance(0.2) ? co_await upload_file(account, file) : "";
  if (!upload.empty()) {
    body.add("files", json::Writer{}.add("in.txt", upload));
    if (dice_.chance(0.2)) actions_.start(submit_rival(account, upload));
    // Some come just as the upload expires.
    if (dice_.chance(0.2)) co_await sleep_for(context_.scenario.upload_ttl - dice_.between(0ms, 100ms));
  }

  const auto reply = co_await caller.insist({"POST", "/v1/jobs", {{"Idempotency-Key", key}}, body.finish()});
  if (!has_succeeded(reply)) co_return;
  take_job(account, reply->body);
  // With a unique key, the job may be another submit's.
  if (!upload.empty() && json::text_at(reply->body, {"unique_key"}).empty())
    context_.ledger.check_file_of(known_.back().id, "in.txt", file);
  if (type == "direct")
    co_await work_directly(context_, admin_, json::text_at(reply->body, {"id"}),
                           json::text_at(reply->body, {"lease"}));
}

Task<> Workload::submit_in_bulk() {
  Account& account = dice_.one_of(accounts_);
  std::vector<json::Writer> jobs;
  for (std::int64_t left = dice_.between(2, 5); left > 0; --left)
    jobs.push_back(choose_submission(account, dice_.one_of({"plain", "scarce", "keyed"}))
                       .add("idempotency_key", random_token(8)));
  const auto reply =
      co_await admin_.insist({"POST", "/v1/bulk/jobs", {}, json::Writer{}.add("jobs", jobs).finish()});
  if (!has_succeeded(reply)) co_return;
  for (const std::string_view result : json::elements_of(json::member_at(reply->body, {"results"}))) {
    if (json::member_at(result, {"status"}).starts_with('2'))
      take_job(account, json::member_at(result, {"body"}));
  }
}

Task<> Workload::submit_unfit() {
  json::Writer body;
  body.add("type", changing_type).add("input", json::Writer{}.add("steps", model::unfit_mark));
  co_await dice_.one_of(accounts_).caller->try_once({"POST", "/v1/jobs", {}, body.finish()});
}

// Only one of the two submits may take the upload.
Task<> Workload::submit_rival(Account& account, std::string upload) {
  json::Writer body = choose_submission(account, "plain");
  body.add("files", json::Writer{}.add("in.txt", upload));
  const auto reply = co_await account.caller->try_once({"POST", "/v1/jobs", {}, body.finish()});
  if (has_succeeded(reply)) take_job(account, reply->body);
}

void Workload::take_job(Account& account, std::string_view job) {
  const std::string id = json::text_at(job, {"id"});
  context_.timeline.note(account.key, "is given {}", id);
  context_.ledger.check_job_shown(account.key, job);
  known_.push_back({id, &account});
  if (dice_.chance(0.5)) add_reader(account, id, json::text_at(job, {"cursor"}));
}

void Workload::add_reader(Account& account, std::string job, std::string cursor) {
  using enum EventReader::Transport;
  const auto transport =
      cursor.empty() ? sse : dice_.one_of({sse, sse, ndjson, polling, mcp_stream, mcp_polling});
  const std::string name = fmt::format("reader-{}", readers_.size() + 1);
  context_.tasks.start(
      readers_.emplace_back(context_, account, name, transport, std::move(job), std::move(cursor)).run());
}

}  // namespace weir::simulator

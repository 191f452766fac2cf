#include "clients/operator.hpp"

#include "clients/job_search.hpp"

namespace weir::simulator {
namespace {

std::string operation_body(std::string_view action, std::string_view filter) {
  return json::Writer{}.add("action", action).add("filter", json::Raw{filter}).finish();
}

bool has_ended(std::string_view operation) { return !json::text_at(operation, {"finished_at"}).empty(); }

}  // namespace

Task<> Operator::run_operation() {
  const std::string action = dice_.one_of({retry_action_, retry_action_, retry_action_, "cancel", "erase"});
  json::Writer chosen = choose_lasting_filter(dice_);
  if (action == retry_action_ && dice_.chance(0.3)) chosen.add("status", "canceled");
  std::string filter = chosen.finish();
  // To cancel or erase all would leave too little for the rest of the workload.
  if (action != retry_action_ && filter == "{}") filter = R"({"tag":["red"]})";
  const auto preview =
      co_await admin_.insist({"POST", "/v1/operation-previews", {}, operation_body(action, filter)});
  if (!has_succeeded(preview)) co_return;

  filter = json::edited(filter, {{"until", json::member_at(preview->body, {"filter", "until"})}});
  context_.timeline.note("operator", "asks to {} {}", action, filter);
  model::Operation& operation = context_.ledger.note_operation_asked(action, filter);
  const auto begun = co_await admin_.insist(
      {"POST", "/v1/operations", {{"Idempotency-Key", random_token(8)}}, operation_body(action, filter)});
  if (!has_succeeded(begun)) co_return;
  operation.jobs->check_count("total", json::Object{begun->body}.integer("total").value());
  co_await follow(operation, json::text_at(begun->body, {"id"}));
}

Task<> Operator::follow(model::Operation& operation, std::string id) {
  const std::string path = "/v1/operations/" + id;
  if (dice_.chance(0.15)) {
    co_await sleep_for(dice_.between(0ms, 200ms));
    operation.is_asked_to_stop = true;
    co_await admin_.insist({"POST", path + "/stop"});
  }
  while (true) {
    co_await sleep_for(dice_.between(50ms, 1s));
    const auto reply = co_await admin_.try_once({.target = path});
    if (reply && reply->status == 404) {
      require(operation.jobs->outlived_lost_tail, property::durability, "{} was acknowledged, and is gone",
              id);
      co_return;
    }
    if (!has_succeeded(reply) || !has_ended(reply->body)) continue;
    context_.timeline.note("operator", "sees {}", trim(reply->body));
    operation.check_end(context_.ledger.history(), reply->body);
    endings_[id] = {&operation, std::string{trim(reply->body)}};
    co_return;
  }
}

Task<std::string> Operator::find_unfinished_operation() {
  const auto earlier_endings = endings_;
  const std::string listing = co_await admin_.demand({.target = "/v1/operations"});
  std::string unfinished;
  for (const std::string_view shown : json::elements_of(json::member_at(listing, {"operations"}))) {
    const std::string id = json::text_at(shown, {"id"});
    if (!has_ended(shown)) unfinished = id;
    if (!earlier_endings.contains(id)) continue;
    const Ending& ending = earlier_endings.at(id);
    require(shown == ending.shown || ending.operation->jobs->outlived_lost_tail, property::operations,
            "{} has changed since its end: {}", id, shown);
  }
  co_return unfinished;
}

Task<> Operator::pause_schedule() {
  if (std::exchange(is_pausing_, true)) co_return;
  const std::string path = fmt::format("/v1/schedules/{}/", paused_schedule);
  context_.timeline.note("operator", "POST {}pause", path);
  const std::size_t tails_lost = context_.ledger.tails_lost();
  model::Ledger::Pause* pause = nullptr;
  if (has_succeeded(co_await admin_.insist({"POST", path + "pause"})) && !may_resume_late_)
    pause = &context_.ledger.note_pause({paused_schedule, tails_lost, wall_now()});
  co_await sleep_for(dice_.between(100ms, 10s));

  context_.timeline.note("operator", "POST {}resume", path);
  if (pause != nullptr) pause->until = wall_now();
  for (int tries = 0; tries < 8; ++tries) {
    const auto reply = co_await admin_.try_once({"POST", path + "resume"});
    may_resume_late_ |= !reply;  // A frozen replica may act on it at any time.
    if (has_succeeded(reply)) break;
    co_await sleep_for(500ms);
  }
  is_pausing_ = false;
}

Task<> Operator::change_version() {
  const std::int64_t version = dice_.one_of({1, 2, 2});
  const std::string path = fmt::format("/v1/types/{}", changing_type);
  context_.timeline.note("operator", "deploys version {} of {}", version, changing_type);
  const std::string definition =
      json::edited(context_.scenario.definitions.at(changing_type), {{"version", std::to_string(version)}});
  co_await admin_.insist({"PUT", path + "?rollback=true", {}, definition});
  if (dice_.chance(0.5)) co_return;
  context_.timeline.note("operator", "moves the jobs to version {}", version);
  context_.ledger.note_move_asked(version);
  co_await admin_.insist(
      {"POST", path + "/move", {}, json::Writer{}.add("from", 3 - version).add("to", version).finish()});
}

Task<> Operator::erase_tenant() {
  context_.timeline.note("operator", "erases the tenant {}", erased_tenant);
  context_.ledger.note_erasure_asked(fmt::format("{}/", erased_tenant));
  const auto jobs = context_.ledger.select({.tenant = erased_tenant});
  if (!has_succeeded(co_await admin_.insist({"DELETE", fmt::format("/v1/tenants/{}", erased_tenant)})))
    co_return;
  require(jobs->throughout.empty(), property::durability,
          "the erasure of a tenant was acknowledged, and {} of its jobs are still there",
          jobs->throughout.size());
  const auto schedule =
      co_await admin_.try_once({.target = fmt::format("/v1/schedules/{}", tenants_schedule)});
  require(!has_succeeded(schedule) || jobs->outlived_lost_tail, property::durability,
          "the erasure of a tenant was acknowledged, and its schedule is still there");
}

}  // namespace weir::simulator

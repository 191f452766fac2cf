// What callers do to jobs that exist.
#include "clients/file_transfers.hpp"
#include "clients/workload.hpp"

namespace weir::simulator {

Task<> Workload::answer_questions() {
  while (context_.phase != Phase::closing) {
    co_await sleep_for(dice_.between(100ms, 1500ms));
    for (const auto& [id, job] : context_.ledger.history().jobs) {
      // An orphan must be canceled, and not be helped to its end.
      const bool is_orphan = !job.parent.empty() && !context_.ledger.find_job(job.parent)->is_unfinished();
      if (!job.open_question.empty() && !is_orphan) context_.tasks.start(answer(id, job.open_question));
    }
  }
}

Task<> Workload::answer(std::string job, std::string key) {
  const auto data = dice_.chance(0.1) ? json::Writer{}.add("go", model::unfit_mark) : json::Writer{};
  const std::string body = json::Writer{}.add("key", key).add("data", data).finish();
  if (has_succeeded(co_await admin_.try_once({"POST", "/v1/jobs/" + job + "/input", {}, body})))
    context_.ledger.check_answer_stored(job, key);
}

const Workload::Known* Workload::choose_recent_job() {
  if (known_.empty()) return nullptr;
  const std::int64_t count = std::ssize(known_);
  return &known_[static_cast<std::size_t>(dice_.between(std::max<std::int64_t>(count - 10, 0), count - 1))];
}

Task<> Workload::look_at_job() {
  const Known* job = choose_recent_job();
  if (job == nullptr) co_return;
  Account& account = *job->account;
  if (dice_.chance(0.2)) {
    const auto list = co_await account.caller->try_once({.target = "/v1/jobs?limit=10"});
    if (!has_succeeded(list)) co_return;
    for (const std::string_view listed : json::elements_of(json::member_at(list->body, {"jobs"})))
      context_.ledger.check_job_shown(account.key, listed);
    co_return;
  }
  if (dice_.chance(0.15)) {
    const auto timeline = co_await account.caller->try_once({.target = "/v1/jobs/" + job->id + "/timeline"});
    require(!timeline || timeline->body.find("secret") == std::string::npos, property::privacy,
            "the timeline of {} shows what is not for user tokens", job->id);
    co_return;
  }
  const auto reply = co_await account.caller->try_once(
      {.target = fmt::format("/v1/jobs/{}?wait_ms={}", job->id, dice_.one_of({0, 2000}))});
  if (has_succeeded(reply)) context_.ledger.check_job_shown(account.key, reply->body);
  if (reply && reply->status == 404) context_.ledger.check_job_missing(job->id);
}

Task<> Workload::download() {
  if (const Known* job = choose_recent_job())
    co_await download_file(context_, *job->account->caller, job->id);
}

Task<> Workload::resend_webhook() {
  const Known* known = choose_recent_job();
  const model::Job* job = known != nullptr ? context_.ledger.find_job(known->id) : nullptr;
  if (job == nullptr) co_return;
  // Otherwise a try that is under way may count as the one that was asked for.
  const bool is_settled = !job->is_unfinished() && !job->owes_webhook && !job->has_repeated_webhook;
  const bool is_first = resent_.insert(known->id).second;
  const std::size_t times_told = receiver_.times_told(known->id);
  context_.timeline.note("back end", "resends {}", known->id);
  const auto reply = co_await admin_.insist({"POST", "/v1/jobs/" + known->id + "/resend"});
  if (has_succeeded(reply) && is_settled && is_first) receiver_.expect_more(known->id, times_told);
}

Task<> Workload::cancel_job() {
  const Known* job = choose_recent_job();
  if (job == nullptr) co_return;
  context_.timeline.note(job->account->key, "cancels {}", job->id);
  context_.ledger.note_cancel_asked(job->id);
  const auto reply = co_await job->account->caller->insist({"POST", "/v1/jobs/" + job->id + "/cancel"});
  if (!has_succeeded(reply)) co_return;
  require(!context_.ledger.endings_of(job->id).empty(), property::durability,
          "the cancel of {} was acknowledged, and it has not ended", job->id);
  context_.ledger.check_job_shown(job->account->key, reply->body);
}

Task<> Workload::cancel_parent() {
  for (const auto& [id, job] : context_.ledger.history().jobs) {
    if (job.parent.empty() || !job.is_unfinished() || (job.open_question.empty() && dice_.chance(0.98)))
      continue;
    const std::string parent = job.parent;
    context_.timeline.note("back end", "cancels {}, the parent of {}", parent, id);
    context_.ledger.note_cancel_asked(parent);
    co_await admin_.insist({"POST", "/v1/jobs/" + parent + "/cancel"});
    co_return;
  }
}

Task<> Workload::erase_job() {
  const Known* job = choose_recent_job();
  if (job == nullptr) co_return;
  context_.timeline.note("back end", "erases {}", job->id);
  context_.ledger.note_erasure_asked(job->id);
  if (has_succeeded(co_await admin_.insist({"DELETE", "/v1/jobs/" + job->id}))) {
    require(context_.ledger.has_vanished(job->id), property::durability,
            "the erasure of {} was acknowledged, and it is still there", job->id);
  }
}

Task<> Workload::erase_user() {
  const Account& account = accounts_.back();
  context_.timeline.note("back end", "erases {}", account.key);
  context_.ledger.note_erasure_asked(account.key);
  co_await admin_.insist({"DELETE", "/v1/users/" + account.name + "?tenant="});
}

// Now and then two people ask at about the same moment.
Task<> Workload::retry_job() {
  const Known* job = choose_recent_job();
  if (job == nullptr) co_return;
  actions_.start(retry(*job));
  if (dice_.chance(0.6)) co_return;
  co_await sleep_for(dice_.one_of({0ms, 2ms, 1500ms}));
  co_await retry(*job);
}

Task<> Workload::retry(Known job) {
  const std::string key = random_token(8);
  const bool resumes = dice_.chance(0.7), again = dice_.chance(0.15);
  const std::string body = json::Writer{}.add("resume", resumes).add("again", again).finish();
  context_.timeline.note(job.account->key, "retries {} with {}", job.id, body);
  context_.ledger.note_retry_asked(key, {job.id, resumes, again});
  const auto reply = co_await job.account->caller->insist(
      {"POST", "/v1/jobs/" + job.id + "/retry", {{"Idempotency-Key", key}}, body});
  if (!has_succeeded(reply)) co_return;
  take_job(*job.account, reply->body);
  context_.ledger.check_retry_answered(job.id, json::text_at(reply->body, {"id"}));
}

Task<> Workload::pry() {
  const Known* job = choose_recent_job();
  Account& stranger = dice_.one_of(accounts_);
  if (job == nullptr || job->account == &stranger) co_return;
  const std::string path = "/v1/jobs/" + job->id;
  const net::ClientRequest request = dice_.one_of<net::ClientRequest>({{"GET", path},
                                                                       {"GET", path + "/events"},
                                                                       {"GET", path + "/timeline"},
                                                                       {"GET", path + "/inputs/in.txt"},
                                                                       {"GET", path + "/files/a.txt"},
                                                                       {"POST", path + "/cancel"},
                                                                       {"POST", path + "/retry"}});
  require(!has_succeeded(co_await stranger.caller->try_once(request)), property::privacy,
          "{} was allowed {} {}, which is another's", stranger.key, request.method, request.target);
}

Task<> Workload::pause_type() {
  const std::string path = fmt::format("/v1/types/{}/", dice_.one_of({"plain", "scarce", "keyed"}));
  context_.timeline.note("back end", "POST {}pause", path);
  co_await admin_.insist({"POST", path + "pause"});
  co_await sleep_for(dice_.between(100ms, 3s));
  co_await admin_.insist({"POST", path + "resume"});
}

Task<> Workload::announce_resource() {
  const Account& account = dice_.one_of(accounts_);
  co_await admin_.try_once({"POST",
                            fmt::format("/v1/users/{}/events?tenant={}", account.name, account.tenant),
                            {},
                            R"({"type":"resource.updated","data":{"uri":"app://page"}})"});
}

}  // namespace weir::simulator

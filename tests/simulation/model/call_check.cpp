#include "model/call_check.hpp"

#include <algorithm>

#include "model/violation.hpp"
#include "platform/base/json_edit.hpp"

namespace weir::model {
namespace {

std::vector<const Event*> visible_logs(const Job& job) {
  std::vector<const Event*> logs;
  for (const Event* event = job.last_event; event != nullptr; event = event->previous_of_job) {
    if (event->type == "job.log" && !event->is_internal) logs.push_back(event);
  }
  std::ranges::reverse(logs);
  return logs;
}

}  // namespace

bool CallCheck::has_outcome(std::string_view result) {
  if (result.empty()) return false;
  const std::string status = json::text_at(result, {"_meta", "dev.weir/job", "status"});
  return status == "completed" || status == "failed" || status == "canceled";
}

const Job* CallCheck::job() const {
  if (ledger_.tails_lost() != tails_lost_before_) return nullptr;
  const Job* found = nullptr;
  for (const auto& [id, job] : ledger_.history().jobs) {
    if (job.tag != tag_ || !job.retry_of.empty()) continue;
    require(found == nullptr, property::sessions, "the call {} made two jobs", tag_);
    found = &job;
  }
  return found;
}

void CallCheck::take_log(std::string_view data) {
  const Job* called = job();
  if (called == nullptr) return;
  const auto logs = visible_logs(*called);
  require(logs_had_ < logs.size() && logs[logs_had_]->data == data, property::sessions,
          "the call of {} was given {:.60}, which is not its next log", called->id, data);
  ++logs_had_;
}

void CallCheck::take_progress(double progress) {
  require(progress > progress_, property::progress, "the progress of the call {} did not rise", tag_);
  progress_ = progress;
}

void CallCheck::check_result(std::string_view result, bool had_all_logs) const {
  require(result.find("secret") == std::string_view::npos, property::privacy, "the call {} was given {:.200}",
          tag_, result);
  const Job* called = job();
  const bool is_refusal = !json::member_at(result, {"_meta", "dev.weir/problem"}).empty();
  if (is_refusal || ledger_.tails_lost() != tails_lost_before_) return;
  require(called != nullptr, property::sessions, "the call {} made no job, and was given {:.200}", tag_,
          result);
  if (called->is_erased) return;
  const bool is_right = called->outcome == "completed"
                            ? json::member_at(result, {"structuredContent"}) == called->last_event->data
                            : !called->is_unfinished() && json::member_at(result, {"isError"}) == "true";
  require(is_right, property::sessions, "the call of {} was given {:.200}, which is not how it ended",
          called->id, result);
  // A call that is out of time gives its result, though the store keeps it from reading the last logs.
  if (ledger_.last_failed_read_at() > began_at_ + Rules::mcp_reply_within) return;
  require(!had_all_logs || logs_had_ == visible_logs(*called).size(), property::sessions,
          "the call of {} ended after only {} of its logs", called->id, logs_had_);
}

}  // namespace weir::model

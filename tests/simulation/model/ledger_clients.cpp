// What workers and callers are told, held against what the store has applied.
#include <algorithm>

#include "model/ledger.hpp"
#include "model/violation.hpp"
#include "platform/base/json_edit.hpp"

namespace weir::model {

void Ledger::note_sent(const std::string& lease, std::string type, std::string data) {
  runs_.at(lease).sent.push_back({std::move(type), std::move(data)});
}

void Ledger::check_lease_stored(const std::string& lease) const {
  require(runs_.contains(lease), property::durability, "a worker was given a lease that was never stored");
}

void Ledger::check_claim(const std::string& job, const std::string& lease, std::string_view checkpoints,
                         std::string_view children) const {
  check_lease_stored(lease);
  const Run& run = runs_.at(lease);
  if (run.tails_lost_before != tails_lost_) return;
  if (const Job& now = history_.jobs.at(job); now.lease != lease || !now.is_unfinished()) return;
  std::map<std::string, std::string> given;
  for (const auto& [key, value] : json::members_of(checkpoints)) given[key] = value;
  require(given == run.checkpoints, property::long_work,
          "a claim lacks the newest checkpoints: it has {:.200}", checkpoints);
  for (const auto& [key, outcome] : run.child_outcomes) {
    require(json::text_at(children, {key, "status"}) == outcome, property::long_work,
            "a claim does not say that the child `{}` is {}", key, outcome);
  }
}

void Ledger::check_version(const std::string& lease, std::span<const std::int64_t> versions) const {
  const std::int64_t version = runs_.at(lease).version;
  require(std::ranges::count(versions, version) > 0, property::long_work,
          "a worker was given a job of version {}, which it does not run", version);
}

void Ledger::check_trace(const std::string& job, std::string_view trace) const {
  require(records_.contains(job), property::durability, "{} was traced, and never stored", job);
  const std::string& asked = records_.at(job).trace;
  require(asked.empty() || trace == asked, property::traces, "{} is put in the trace `{}`, and not in {}",
          job, trace, asked);
}

void Ledger::check_action(const std::string& job, const std::string& lease) {
  // A store that has lost a lease's grant or renewal cannot honour it.
  if (runs_.at(lease).tails_lost_before != tails_lost_) return;
  const Job& current = history_.jobs.at(job);
  require(current.lease == lease, property::one_attempt,
          "an earlier attempt of {} acted after attempt {} had started", job, current.attempt);
  if (rules_.types.at(current.type).attempts > 1 || tails_lost_ > 0) return;
  std::string& first = records_.at(job).first_lease_to_act;
  if (first.empty()) first = lease;
  require(first == lease, property::one_attempt, "the work of {} began twice, though it has one attempt",
          job);
}

void Ledger::check_reports_stored(const std::string& job, const std::string& lease) const {
  const Run& run = runs_.at(lease);
  require(run.stored == run.sent.size(), property::durability,
          "{} events of {} were acknowledged, and {} stored", run.sent.size(), job, run.stored);
}

void Ledger::check_job_shown(const UserKey& user, std::string_view job) const {
  const json::Object fields{job};
  const std::string id = fields.required_string("id"), status = fields.required_string("status");
  require(records_.contains(id), property::durability, "{} was acknowledged before it was stored", id);
  require(records_.at(id).user == user, property::privacy, "{} was shown {}, which is another's", user, id);
  if (status != "completed" && status != "failed" && status != "canceled") return;
  const auto is_shown = [&](const Event* ending) {
    return ending->type == "job." + status && (status != "completed" || ending->data == fields.raw("result"));
  };
  require(std::ranges::any_of(endings_of(id), is_shown), property::one_end,
          "{} was shown as {}, which is not how it ended", id, status);
}

void Ledger::check_job_missing(const std::string& job) const {
  require(has_vanished(job), property::durability, "{} is gone, though it was neither erased nor lost", job);
}

void Ledger::check_answer_stored(const std::string& job, const std::string& key) const {
  require(records_.at(job).answered.contains(key), property::durability,
          "the answer to `{}` of {} was acknowledged, and not stored", key, job);
}

const Event* Ledger::find_event(const std::string& id) const {
  const auto found = events_by_id_.find(id);
  return found == events_by_id_.end() ? nullptr : found->second;
}

const Job* Ledger::find_job(const std::string& id) const {
  const auto found = history_.jobs.find(id);
  return found == history_.jobs.end() ? nullptr : &found->second;
}

std::uint64_t Ledger::erased_through(const UserKey& user) const {
  const auto found = erased_through_.find(user);
  return found == erased_through_.end() ? 0 : found->second;
}

bool Ledger::had_progress(const std::string& job, const std::string& data) const {
  return records_.at(job).progress.contains(data);
}

bool Ledger::is_job_of(const UserKey& user, const std::string& job) const {
  return records_.contains(job) && records_.at(job).user == user;
}

const std::vector<const Event*>& Ledger::endings_of(const std::string& job) const {
  return records_.at(job).endings;
}

}  // namespace weir::model

// What callers have asked for, which must account for each cancel, erasure, successor, move and tick.
#include <algorithm>

#include "model/ledger.hpp"
#include "model/violation.hpp"
#include "platform/base/json_edit.hpp"

namespace weir::model {

void Ledger::note_retry_asked(const std::string& idempotency_key, Retry retry) {
  retries_asked_[idempotency_key] = std::move(retry);
}

Operation& Ledger::note_operation_asked(std::string action, std::string_view filter) {
  auto jobs = select(Operation::scope_of(action, filter));
  return operations_.emplace_back(Operation{std::move(action), std::move(jobs)});
}

const Operation* Ledger::credit_operation(std::string_view action, const Job& job) {
  std::vector<Operation*> able;
  for (Operation& each : operations_) {
    if ((each.retries() ? "retry" : each.action) == action && each.reaches(history_, job))
      able.push_back(&each);
  }
  if (able.size() == 1) able.front()->changed.insert(job.id);
  return able.empty() ? nullptr : able.front();
}

bool Ledger::was_erasure_asked_by_name(const Job& job) const {
  return erasures_asked_.contains(job.id) || erasures_asked_.contains(job.user) ||
         erasures_asked_.contains(std::string{tenant_of(job.user)} + '/');
}

bool Ledger::was_erasure_asked(const Job& job) const {
  const auto erases_it = [&](const Operation& each) {
    return each.action == "erase" && job.parent.empty() && each.reaches(history_, job);
  };
  return was_erasure_asked_by_name(job) || std::ranges::any_of(operations_, erases_it);
}

bool Ledger::account_for_cancel(const Job& job) {
  if (cancels_asked_.contains(job.id) || was_erasure_asked(job)) return true;
  if (!job.parent.empty() && !endings_of(job.parent).empty()) return true;
  return credit_operation("cancel", job) != nullptr;
}

// The workload gives each retry of one job a key, and an operation's have none.
void Ledger::account_for_successor(Job& job, const std::string& idempotency_key) {
  Job& old = history_.jobs.at(job.retry_of);
  require(!old.is_unfinished() && !old.is_erased, property::life_cycle,
          "{} was retried, though it is unfinished or erased", old.id);
  require(job.user == old.user && job.type == old.type && job.tags == old.tags, property::life_cycle,
          "{} is not like {}, which it retries", job.id, old.id);
  Retry asked;
  if (!idempotency_key.empty()) {
    asked = retries_asked_.at(idempotency_key);
    asked.again |= old.outcome == "completed";
  } else if (const Operation* operation = credit_operation("retry", old)) {
    asked = {.job = old.id, .resumes = operation->action == "resume"};
  }
  require(stems_from(old.id, asked.job), property::life_cycle, "{} was retried, though nobody asked", old.id);
  require(old.retried_as.empty() || asked.again, property::one_end,
          "{} was retried as {}, and unasked as {} too", old.id, old.retried_as, job.id);
  old.retried_as = job.id;
  if (!asked.resumes) return;
  job.checkpoints = old.checkpoints;
  job.files = old.files;
  job.version = old.version;
  job.inherits_version = true;
}

void Ledger::follow_version(Job& job, const Write& write) {
  const std::int64_t version = json::Object{write.state}.integer("version").value_or(1);
  const std::int64_t before = std::exchange(job.version, version);
  if (write.description.empty()) {
    const bool is_idle = job.status == Job::Status::pending || job.status == Job::Status::waiting;
    require(version == before || (is_idle && moves_asked_.contains(version)), property::life_cycle,
            "{} went to version {} unasked, or while it ran", job.id, version);
  } else if (job.inherits_version) {
    require(version == before, property::long_work, "{} does not have the version of its {}", job.id,
            job.parent.empty() ? "predecessor" : "parent");
  }
}

// A child is run again through its top parent, and is then linked to that one's successor.
void Ledger::follow_link(Job& job, const std::string& retried_as) {
  if (retried_as == job.retried_as) return;
  const Job* top = &job;
  while (!top->parent.empty()) top = &history_.jobs.at(top->parent);
  require(top != &job && !retried_as.empty() && records_.at(retried_as).retry_of == top->id,
          property::one_end, "{} names `{}` as its successor", job.id, retried_as);
  job.retried_as = retried_as;
}

bool Ledger::stems_from(const std::string& job, const std::string& first) const {
  return !job.empty() && (job == first || stems_from(records_.at(job).retry_of, first));
}

void Ledger::check_retry_answered(const std::string& asked, const std::string& job) const {
  const std::string& key = records_.at(asked).unique_key;
  require(
      stems_from(records_.at(job).retry_of, asked) || (!key.empty() && key == records_.at(job).unique_key),
      property::one_end, "a retry of {} gave {}, which is no successor of it", asked, job);
}

void Ledger::check_not_paused(std::string_view meta) const {
  const Time tick = parse_time(json::text_at(meta, {"tick"})).value();
  const Duration doubt = clock_doubt() + slowest_reading;
  for (const Pause& pause : pauses_) {
    if (pause.tails_lost_before != tails_lost_ || pause.schedule != json::text_at(meta, {"schedule"}))
      continue;
    require(tick < pause.from + doubt || tick + doubt > pause.until, property::life_cycle,
            "a job was made for {}, when that schedule was paused", meta);
  }
}

}  // namespace weir::model

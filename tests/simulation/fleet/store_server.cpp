#include "fleet/store_server.hpp"

#include <algorithm>

#include "platform/base/json.hpp"
#include "store/layout/indexing.hpp"

namespace weir::simulator {
namespace {

model::Write account_of(const JobWrite& write) {
  model::Write account{.user = write.user.tenant + '/' + write.user.name,
                       .job = write.id,
                       .description = write.description.value_or(""),
                       .state = write.state ? write.state->text : "",
                       .lease = write.state ? write.state->lease : "",
                       .progress = write.progress,
                       .erases = write.state && write.state->stage == Stage::erasing};
  for (const Entry& entry : write.entries) account.lines += entry.lines;
  return account;
}

}  // namespace

void StoreServer::start_faults() {
  repeat_spell(Fault::store_away, away_until_);
  repeat_spell(Fault::store_slow, slow_until_);
  repeat_spell(Fault::store_full, full_until_);
  context_.repeat(Fault::store_tail_lost, 20s, [this] {
    if (!is_losing_tail_) context_.tasks.start(lose_tail());
  });
  context_.repeat(Fault::store_clock_leap, 15s, [this] {
    const Duration step = context_.dice.between(-3s, 8s);
    context_.count(Fault::store_clock_leap, fmt::format("by {} ms", to_ms(step)));
    context_.ledger.note_clock_leap(std::chrono::abs(step));
    host.step_wall_clock(step);
  });
}

void StoreServer::repeat_spell(Fault fault, Duration& until) {
  context_.repeat(fault, 15s, [this, fault, &until] {
    const Duration span = context_.dice.between(50ms, 5s);
    context_.count(fault, fmt::format("for {} ms", to_ms(span)));
    until = context_.simulation.elapsed() + span;
  });
}

Task<> StoreServer::lose_tail() {
  is_losing_tail_ = true;
  memory::Tables tables = database.snapshot();
  model::History history = context_.ledger.history();
  const Duration span = context_.dice.between(10ms, 2s);
  co_await sleep_for(span);
  context_.count(Fault::store_tail_lost, fmt::format("the last {} ms", to_ms(span)));
  database.restore(std::move(tables));
  context_.ledger.lose_tail(std::move(history));
  is_losing_tail_ = false;
}

Task<Committed> StoreServer::commit(Store& connection, Commit commit) {
  std::vector<model::Write> writes;
  writes.reserve(commit.jobs.size());
  for (const JobWrite& write : commit.jobs) writes.push_back(account_of(write));
  const Time decided_at = commit.now;
  Committed committed = co_await connection.commit(std::move(commit));
  if (committed.result != Committed::Result::stored) co_return committed;
  for (std::size_t index = 0; index < writes.size(); ++index) {
    writes[index].head = committed.jobs[index].head.text();
    context_.timeline.add_to_digest(writes[index].lines);
  }
  context_.ledger.apply(writes, decided_at);
  co_return committed;
}

bool StoreServer::needs_more_commits(const Commit& commit) const {
  if (commit.jobs.empty()) return false;
  const JobWrite& write = commit.jobs.front();
  if (const auto& made = write.description)
    return !json::member_at(*made, {"retry_of"}).empty() && json::member_at(*made, {"receipt"}).empty();
  const model::Job* job = context_.ledger.find_job(write.id);
  const auto is_unfinished = [&](const auto& child) {
    return context_.ledger.find_job(child.second)->is_unfinished();
  };
  return write.state && write.state->stage == Stage::ended && job != nullptr && job->is_unfinished() &&
         std::ranges::any_of(job->children, is_unfinished);
}

std::string StoreServer::leftovers() {
  const memory::Tables tables = database.snapshot();
  if (!tables.jobs.empty()) {
    const auto& [id, job] = *tables.jobs.begin();
    return fmt::format("the job {}: {:.400}", id, job.record.state);
  }
  if (!tables.counters.empty()) {
    const auto& [counter, value] = *tables.counters.begin();
    return fmt::format("the counter {} at {}", json::quote(counter.second), value);
  }
  if (!tables.totals.empty()) return "the total " + json::quote(tables.totals.begin()->first);
  for (const auto& [name, entries] : tables.indexes) {
    // A lost tail may have taken the only note of an upload.
    if (context_.ledger.tails_lost() == 0 || !name.starts_with(indexes::of_upload("")))
      return "the index " + json::quote(name);
  }
  if (!tables.queue.is_empty()) return "a place in the queue";
  if (const auto marks = tables.documents.find("essential.unfinished_operations");
      marks != tables.documents.end() && !marks->second.empty())
    return "the mark of " + marks->second.begin()->first;
  for (const auto& [key, blob] : tables.blobs) {
    if (!blob.expires) return "a blob of " + key.first;
  }
  for (const auto& [user, log] : tables.logs) {
    for (const Entry& entry : log.entries) {
      if (!entry.job.empty()) return "an event of " + entry.job;
    }
  }
  return {};
}

}  // namespace weir::simulator

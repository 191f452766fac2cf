#include "server/jobs/claims.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "platform/runtime/concurrency.hpp"
#include "server/jobs/job_limits.hpp"
#include "server/jobs/timeline.hpp"

namespace weir {
namespace {

// Hints can be lost, and a raised limit sends none.
constexpr Duration look_unprompted_after = 1s;

}  // namespace

std::vector<std::string> names_of(const Versions& types) {
  std::vector<std::string> names;
  for (const auto& [name, versions] : types) names.push_back(name);
  return names;
}

void start_attempt(Transition& change, std::string worker, std::optional<IndexEntry> permit) {
  change.start(std::move(worker), random_token(16));
  change.hold_permit(std::move(permit));
}

Task<JobPtr> start_at_once(Jobs& jobs, std::string type, JobId id, Flow::Start commit) {
  co_await jobs.flow.room(type);  // It frees the permits whose time is over.
  co_return co_await jobs.flow.start(std::move(type), std::move(id), std::move(commit));
}

Task<Job> claim_by_id(Jobs& jobs, Job job, std::string worker) {
  // After a conflict the permit is given back, since it may be the one that repair has freed.
  for (;; job = co_await jobs.records.get(job.id)) {
    Transition{job, {jobs.store.now()}}.start(worker, "");  // Throws if the job cannot start.
    auto started = co_await start_at_once(jobs, job.type, job.id, [&](std::optional<IndexEntry> permit) {
      return jobs.records.try_update(
          job, [&, permit](Transition& change) { start_attempt(change, worker, permit); });
    });
    if (started) co_return std::move(*started);
  }
}

void require_lease(const Job& job, std::string_view lease) {
  if (job.status == Status::running && job.lease == lease) return;
  if (job.status == Status::canceled)
    throw Problem{409, "job_canceled", fmt::format("job {} was canceled", job.id)};
  throw Problem{409, "lease_lost", fmt::format("job {} no longer runs under this lease", job.id)};
}

Task<Job> release(Jobs& jobs, Job job, std::string lease, Transition::Work work) {
  co_return co_await jobs.records.update(std::move(job), [&](Transition& change) {
    const Job& now = change.job();
    const bool was_released =
        now.status == Status::pending ? now.attempt_unspent : failure_reason(now) == "interrupted";
    if (now.lease == lease && was_released) return;
    if (now.lease == lease && now.status == Status::pending && now.stops_by) return change.confirm_stop();
    require_lease(now, lease);
    change.release(work);
  });
}

Task<Claimed> Dispatcher::claim(ClaimRequest request, Signal& wake, std::function<bool()> gone) {
  const auto line = lines_.try_emplace(request.types).first;
  Claimant me{request, wake, std::move(gone)};
  const auto place = line->second.claimants.insert(line->second.claimants.end(), &me);
  ask_for_look(line);

  while (me.being_served || me.offers > 0 || !is_finished(me)) {
    const Instant now = steady_now();
    if (now >= line->second.next_look) ask_for_look(line);
    const Instant next_look =
        line->second.next_look > now ? line->second.next_look : now + look_unprompted_after;
    co_await wake.wait_until(now < request.wait_until ? std::min(next_look, request.wait_until) : next_look);
  }

  line->second.claimants.erase(place);
  if (line->second.claimants.empty() && !line->second.looking) lines_.erase(line);
  if (me.claimed.jobs.empty() && me.error) std::rethrow_exception(me.error);
  co_return std::move(me.claimed);
}

Task<JobPtr> Dispatcher::offer(const Job& job, StartFor start) {
  Instant& no_offers_until = no_offers_until_.at(job.user.hash() % no_offers_until_.size());
  if (steady_now() < no_offers_until) co_return nullptr;
  const auto line = std::ranges::find_if(lines_, [&](const auto& each) {
    const auto type = each.first.find(job.type);
    return type != each.first.end() && type->second.contains(job.version) && idle_claimant(each.second);
  });
  if (line == lines_.end()) co_return nullptr;

  Claimant& claimant = *idle_claimant(line->second);
  ++claimant.offers;
  Outcome<JobPtr> outcome;
  co_await outcome.capture(start(claimant.request.worker));
  --claimant.offers;
  JobPtr started = outcome.has_failed() ? nullptr : outcome.take();
  if (started) {
    jobs_.just_started.remember(*started);
    claimant.claimed.jobs.push_back(std::make_unique<Job>(*started));
  } else {
    // What refused this offer is likely to refuse the user's next, and each costs a commit.
    no_offers_until = steady_now() + look_unprompted_after;
    ask_for_look(line);  // Any look meanwhile has left the claimant out.
  }
  if (claimant.offers == 0) claimant.wake.notify();
  co_return outcome.has_failed() ? outcome.take() : std::move(started);
}

Dispatcher::Claimant* Dispatcher::idle_claimant(const Line& line) const {
  if (line.looking) return nullptr;
  const auto found = std::ranges::find_if(line.claimants, [&](const Claimant* each) {
    return each->looked_for && !is_finished(*each) &&
           each->offers < std::min(each->request.max, max_jobs_at_once);
  });
  return found == line.claimants.end() ? nullptr : *found;
}

void Dispatcher::nudge() {
  std::vector<Lines::iterator> lines;
  for (auto line = lines_.begin(); line != lines_.end(); ++line) lines.push_back(line);
  // Lines compete for a user's running slots, so each is the first to look as often as any other.
  if (!lines.empty())
    std::ranges::rotate(lines, lines.begin() + static_cast<std::ptrdiff_t>(random_id() % lines.size()));
  for (const auto line : lines) {
    if (jobs_.condition.closing()) {
      for (Claimant* claimant : line->second.claimants) claimant->wake.notify();
    }
    ask_for_look(line);
  }
}

bool Dispatcher::is_finished(const Claimant& claimant) const {
  const bool out_of_time = steady_now() >= claimant.request.wait_until || jobs_.condition.closing();
  const bool has_news = !claimant.claimed.jobs.empty() || !claimant.claimed.undeclared.empty();
  return has_news || claimant.error || claimant.gone() || (claimant.looked_for && out_of_time);
}

void Dispatcher::ask_for_look(Lines::iterator line) {
  line->second.wants_look = true;
  if (!std::exchange(line->second.looking, true)) looks_.start(serve(line));
}

Task<> Dispatcher::serve(Lines::iterator entry) {
  Line& line = entry->second;
  const auto still_waits = [&](const Claimant* claimant) {
    return claimant->offers == 0 && !is_finished(*claimant);
  };
  while (std::exchange(line.wants_look, false)) {
    const Instant usual_look = line.next_look = steady_now() + look_unprompted_after;
    std::vector<Claimant*> waiting;
    std::ranges::copy_if(line.claimants, std::back_inserter(waiting), still_waits);
    if (waiting.empty()) break;
    for (Claimant* claimant : waiting) claimant->being_served = true;

    std::exception_ptr error;
    bool may_be_more = false;
    try {
      jobs_.workers.note_claim(entry->first, steady_now());
      may_be_more = co_await look(entry, waiting);
      if (!may_be_more) co_await check_types(entry, waiting);
    } catch (...) {
      error = std::current_exception();
    }

    line.wants_look |= may_be_more;
    for (Claimant* claimant : waiting) {
      claimant->being_served = false;
      claimant->error = error;
      claimant->looked_for |= !may_be_more;
      if (is_finished(*claimant) || line.next_look < usual_look) claimant->wake.notify();
    }
  }
  line.looking = false;
  if (line.claimants.empty()) lines_.erase(entry);
}

// True if there may be more work than this look has handed over.
Task<bool> Dispatcher::look(Lines::iterator line, const std::vector<Claimant*>& claimants) {
  std::vector<Claimant*> takers;
  for (Claimant* claimant : claimants) {
    takers.insert(takers.end(), std::min(claimant->request.max, max_jobs_at_once - takers.size()), claimant);
  }
  std::vector<Task<Flow::Room>> lookups;
  for (const auto& [type, versions] : line->first) lookups.push_back(jobs_.flow.room(type));
  std::map<std::string, std::int64_t> rooms;
  std::size_t most = 0;
  auto type = line->first.begin();
  for (const Flow::Room& room : co_await all(std::move(lookups))) {
    if (room.jobs > 0) rooms[type->first] = room.jobs;
    most += static_cast<std::size_t>(std::min<std::int64_t>(room.jobs, max_jobs_at_once));
    if (room.opens_at)
      line->second.next_look = std::min<Instant>(
          line->second.next_look, steady_now() + std::max<Duration>(*room.opens_at - jobs_.store.now(), 1ms));
    ++type;
  }
  if (rooms.empty()) co_return false;

  ReadyQuery query = ready_query(*jobs_.settings.get(), {}, std::min(takers.size(), most));
  for (const auto& [name, room] : rooms) query.types.push_back(name);
  query.versions = line->first;
  auto ready = co_await ready_jobs(jobs_.store, query);

  std::vector<Task<bool>> handovers;
  for (Job& job : ready) {
    if (rooms[job.type]-- > 0) handovers.push_back(hand_over(job, *takers.at(handovers.size())));
  }
  const std::vector<bool> handed = co_await all(std::move(handovers));
  // A type that has used up its room must be looked at again, to learn when it has more.
  const bool any_filled = std::ranges::any_of(rooms, [](const auto& each) { return each.second <= 0; });
  co_return any_filled || ready.size() == query.limit || std::ranges::count(handed, false) > 0;
}

// A store that restarts empty takes the types with it, and only their workers can declare them again.
Task<> Dispatcher::check_types(Lines::iterator line, const std::vector<Claimant*>& claimants) {
  const auto is_idle = [](const Claimant* claimant) { return claimant->claimed.jobs.empty(); };
  if (steady_now() - line->second.types_checked < look_unprompted_after) co_return;
  if (!std::ranges::all_of(claimants, is_idle)) co_return;
  line->second.types_checked = steady_now();
  const auto undeclared = co_await jobs_.types.undeclared(names_of(line->first));
  for (Claimant* claimant : claimants) claimant->claimed.undeclared = undeclared;
}

// False if another claim took the job, or the last slot or permit that it needs, first.
Task<bool> Dispatcher::hand_over(Job& job, Claimant& claimant) {
  try {
    auto started = co_await jobs_.flow.start(job.type, job.id, [&](std::optional<IndexEntry> permit) {
      return jobs_.records.try_update(std::move(job), [&, permit](Transition& change) {
        start_attempt(change, claimant.request.worker, permit);
      });
    });
    if (!started) co_return false;
    jobs_.just_started.remember(*started);
    claimant.claimed.jobs.push_back(std::move(started));
    co_return true;
  } catch (const Problem& problem) {
    if (problem.status != 429) throw;
    co_return false;
  }
}

}  // namespace weir

#pragma once

#include <array>
#include <list>
#include <map>

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/loop.hpp"
#include "server/jobs/jobs.hpp"

namespace weir {

// Starts the job under a new lease.
void start_attempt(Transition& change, std::string worker, std::optional<IndexEntry> permit);
// As Flow::start(), for a job that does not come from the queue.
Task<JobPtr> start_at_once(Jobs& jobs, std::string type, JobId id, Flow::Start commit);
// Whether or not it is its turn.
Task<Job> claim_by_id(Jobs& jobs, Job job, std::string worker);

// Throws the 409 that tells a worker to stop, unless the job runs under this lease.
void require_lease(const Job& job, std::string_view lease);
// The worker has stopped, or never began.
Task<Job> release(Jobs& jobs, Job job, std::string lease, Transition::Work work);

struct ClaimRequest {
  Versions types;  // Each with at least one.
  std::size_t max = 1;
  std::string worker;
  Instant wait_until;
};

struct Claimed {
  std::vector<JobPtr> jobs;             // Now running under new leases.
  std::vector<std::string> undeclared;  // See Types::undeclared(). Only after a second's wait in vain.
};

// Hands jobs to the claims that wait on one loop. Claims for the same types stand in one line, and one look
// at the store serves the whole line, so they neither race for the same job nor each ask for it.
class Dispatcher {
 public:
  static constexpr std::size_t max_jobs_at_once = 100;

  explicit Dispatcher(Jobs& jobs) : jobs_{jobs} {}

  // No jobs if the wait ran out. `gone` is asked whenever `wake` is notified.
  Task<Claimed> claim(ClaimRequest request, Signal& wake, std::function<bool()> gone);

  // Offers a job that is not stored yet to a claim that has found the queue empty, which spares the job a
  // commit and the claim a look. `start` stores it as running. Gives null if it should be queued after
  // all.
  using StartFor = std::function<Task<JobPtr>(const std::string& worker)>;
  Task<JobPtr> offer(const Job& job, StartFor start);

  // There may be work, or the replica's condition has changed.
  void nudge();
  // Once no claim is left.
  Task<> close() { return looks_.join(); }

 private:
  struct Claimant {
    const ClaimRequest& request;
    Signal& wake;
    std::function<bool()> gone;
    Claimed claimed;
    std::exception_ptr error;
    bool looked_for = false;    // A look that began after it came has found nothing for it.
    bool being_served = false;  // A look refers to it, so it may not leave.
    std::size_t offers = 0;     // Of jobs that are being stored for it. These too keep it from leaving.
  };
  struct Line {
    std::list<Claimant*> claimants;
    bool wants_look = false, looking = false;
    Instant next_look, types_checked = steady_now();
  };
  using Lines = std::map<Versions, Line>;

  [[nodiscard]] bool is_finished(const Claimant& claimant) const;
  [[nodiscard]] Claimant* idle_claimant(const Line& line) const;
  void ask_for_look(Lines::iterator line);
  Task<> serve(Lines::iterator line);
  Task<bool> look(Lines::iterator line, const std::vector<Claimant*>& claimants);
  Task<> check_types(Lines::iterator line, const std::vector<Claimant*>& claimants);
  Task<bool> hand_over(Job& job, Claimant& claimant);

  Jobs& jobs_;
  Lines lines_;
  std::array<Instant, 256> no_offers_until_{};  // By the user's hash.
  TaskGroup looks_;
};

std::vector<std::string> names_of(const Versions& types);

}  // namespace weir

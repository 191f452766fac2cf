#pragma once

#include <functional>

#include "rules/transition.hpp"
#include "server/config/live_settings.hpp"
#include "server/jobs/backlog.hpp"
#include "server/jobs/job_metrics.hpp"
#include "server/jobs/tracer.hpp"
#include "store/layout/jobs.hpp"

namespace weir {

// A job takes 2 kB, and a coroutine's frame has room for each one that passes through it. So the busiest
// paths hand one on by pointer.
using JobPtr = std::unique_ptr<Job>;

// The one way in which a job changes state: load it, take it through a Transition, commit, and start again if
// somebody else got there first. Any loop may use it.
class JobRecords {
 public:
  // It may be called more than once, each time with the job as it then is.
  using Steps = std::function<void(Transition&)>;

  struct Birth {
    CountLimit max_active;
    bool from_inbox = false;  // As in JobWrite.
    // The job that it retries, which the same commit links to it. If that has changed, store_busy is thrown.
    const Job* predecessor = nullptr;
    // It starts in the same commit, so its user may have no pending job for it to get ahead of. At that or
    // any other limit it is not stored, and nothing is thrown.
    bool skips_queue = false;
  };

  JobRecords(Store& store, const LiveSettings& settings, Backlog& backlog, JobMetrics& metrics,
             JobTracer& tracer)
      : store_{store}, settings_{settings}, backlog_{backlog}, metrics_{metrics}, tracer_{tracer} {}

  // Nothing if there is no such job, or it is being erased. `id` may be any text.
  Task<std::optional<Job>> find(JobId id);
  Task<Job> get(JobId id);
  // Those of the listed jobs that still exist, in order.
  Task<std::vector<Job>> find_all(std::vector<IndexEntry> entries);

  // These return the job as stored. At a limit they throw a 429.
  Task<Job> update(Job job, Steps steps);
  // These two take the steps at once, and so throw their errors before they are awaited.
  // One try: null if the job has changed since it was loaded.
  Task<JobPtr> try_update(Job job, const Steps& steps);
  // Null if the user already has a job with its idempotency key, or an unfinished one with its unique key.
  Task<JobPtr> create(Job job, Birth birth, const Steps& steps);

  // Cancels the job if it has not ended, then removes all of it and of its descendants. Gives their number.
  Task<std::size_t> erase(Job job);
  // Removes what is left of a job that is being erased. Gives the number of its descendants.
  Task<std::size_t> purge(const Job& job);
  Task<std::size_t> erase_all(const User& user, std::string index_name);
  Task<> cancel_children(const Job& parent);

  // Does what must follow a change outside the job's partition, and may change the job further. If it fails,
  // housekeeping makes up for it.
  std::function<Task<>(const std::optional<Job>& before, Job& job)> after_change;
  // Makes the job if the store's inbox has it.
  std::function<Task<>(JobId)> admit_from_inbox;
  // Lets go of what a job has outside the store. Set it before any job is erased.
  std::function<Task<>(const Job&)> before_purge;

 private:
  struct Step;
  struct ParentsPart;

  [[nodiscard]] Transition begin(Job job) const;
  Task<JobPtr> confirm(Job job);
  Task<JobPtr> store(std::unique_ptr<Step> step, Birth birth);
  void note(const Step& step, bool skipped_queue = false);
  void link_predecessor(Commit& commit, const Job& predecessor, const JobId& successor) const;
  Task<std::unique_ptr<ParentsPart>> tell_parent(Commit& commit, const Job& child);
  Task<> follow_up(JobChange& change, const Job* parent);

  Store& store_;
  const LiveSettings& settings_;
  Backlog& backlog_;
  JobMetrics& metrics_;
  JobTracer& tracer_;
};

// The URLs that want to hear when a job of this type ends.
std::vector<std::string> webhooks_for(const Settings& settings, const std::string& type);
Problem no_such_job(std::string_view id);

}  // namespace weir

#include "server/operations/job_action.hpp"

#include "platform/runtime/concurrency.hpp"
#include "server/jobs/control.hpp"
#include "server/jobs/retry.hpp"
#include "server/jobs/webhooks.hpp"

namespace weir {
namespace {

using Kind = ActionOutcome::Kind;

// A retry holds the job's input in memory, and a resume its work too. Larger ones go one at a time.
constexpr std::uint64_t max_bytes_retried_together = 64 * kibibyte;

bool is_already_done(BulkAction action, const Job& job) {
  switch (action) {
    case BulkAction::retry:
    case BulkAction::resume: return !job.retried_as.empty();
    case BulkAction::cancel: return job.status == Status::canceled;
    case BulkAction::resend: return !job.undelivered();
    case BulkAction::erase: return false;
  }
  return false;
}

class BatchAction {
 public:
  BatchAction(Jobs& jobs, const Operation& operation) : jobs_{jobs}, operation_{operation} {}

  Task<ActionOutcome> act_on(JobId id) try {
    co_return ActionOutcome{co_await apply(co_await jobs_.records.get(std::move(id)))};
  } catch (const Problem& problem) {
    if (problem.code == "store_unavailable" || problem.code == "store_busy") throw;
    if (problem.code == "not_found")
      co_return ActionOutcome{operation_.action == BulkAction::erase ? Kind::done : Kind::skipped};
    const bool may_clear = problem.status == 429 || problem.status == 503;
    const std::string limit = problem.limit.empty() ? "" : " (" + problem.limit + ")";
    co_return ActionOutcome{may_clear ? Kind::put_off : Kind::failed, problem.detail + limit};
  }

 private:
  Task<Kind> apply(Job job) {
    const BulkAction action = operation_.action;
    if (is_already_done(action, job)) co_return Kind::done;
    if (!operation_.filter.matches(job) && !is_half_erased(job)) co_return Kind::skipped;
    if (action == BulkAction::erase) co_return co_await erase_unless_child(std::move(job));
    if (action == BulkAction::cancel)
      co_return (co_await cancel(jobs_, std::move(job))).status == Status::canceled ? Kind::done
                                                                                    : Kind::skipped;
    if (action != BulkAction::resend) co_return co_await retry_with_family(std::move(job));
    co_await resend_webhooks(jobs_, std::move(job));
    co_return Kind::done;
  }

  // An erasure cancels first, and may have been cut short there.
  [[nodiscard]] bool is_half_erased(const Job& job) const {
    return operation_.action == BulkAction::erase && job.status == Status::canceled &&
           job.finished_at >= operation_.created_at;
  }

  // Nothing if it is being erased.
  Task<std::optional<Job>> root_of(Job job) {
    std::optional<Job> root = std::move(job);
    while (root && root->parent) root = co_await jobs_.records.find(root->parent->id);
    co_return root;
  }

  // A child is kept as long as its parent, whose turn comes later.
  Task<Kind> erase_unless_child(Job job) {
    if (!job.parent) {
      co_await jobs_.records.erase(std::move(job));
      co_return Kind::done;
    }
    const auto root = co_await root_of(std::move(job));
    co_return !root || operation_.filter.matches(*root) ? Kind::done : Kind::skipped;
  }

  // A child's outcome is of use only to its parent, so it is run again through that. But work that somebody
  // has canceled stays so, unless the filter asks for it.
  Task<Kind> retry_with_family(Job job) {
    const auto root = co_await root_of(job);
    if (!root || (root->status != Status::failed && root->status != operation_.filter.status) ||
        (job.parent && root->status == Status::completed))
      co_return Kind::skipped;
    const JobId successor = co_await retry_once(root->id, !job.parent);
    if (successor.empty()) co_return Kind::skipped;
    if (job.parent)
      co_await jobs_.records.update(std::move(job),
                                    [&](Transition& change) { change.note_retry(successor); });
    co_return Kind::done;
  }

  // The id of its successor. Empty if another job holds its unique key.
  Task<JobId> retry_once(JobId id, bool links_descendants) {
    Root& root = roots_[id];
    const auto own_turn = co_await root.turn.acquire();
    if (root.refusal) std::rethrow_exception(root.refusal);
    const Job job = co_await jobs_.records.get(id);
    if (!job.retried_as.empty()) co_return job.retried_as;

    Semaphore::Permit large_turn;
    if (job.extent.bytes > max_bytes_retried_together) large_turn = co_await large_retries_.acquire();
    try {
      const Submitted made = co_await retry(jobs_, job,
                                            {.resume = operation_.action == BulkAction::resume,
                                             .repeat = Retry::Repeat::never,
                                             .in_bulk = true,
                                             .links_descendants = links_descendants});
      co_return made.job->retry_of == id ? made.job->id : JobId{};
    } catch (const Problem&) {
      root.refusal = std::current_exception();
      throw;
    }
  }

  // Siblings take turns, so that their parent's work is copied once.
  struct Root {
    Semaphore turn{1};
    std::exception_ptr refusal;
  };

  Jobs& jobs_;
  const Operation& operation_;
  std::map<JobId, Root> roots_;
  Semaphore large_retries_{1};
};

}  // namespace

Task<std::vector<ActionOutcome>> act_on_batch(Jobs& jobs, const Operation& operation) {
  BatchAction action{jobs, operation};
  std::vector<Task<ActionOutcome>> outcomes;
  outcomes.reserve(operation.batch.size());
  for (const JobId& id : operation.batch) outcomes.push_back(action.act_on(id));
  co_return co_await all(std::move(outcomes));
}

}  // namespace weir

#include "store/layout/jobs.hpp"

#include "platform/runtime/concurrency.hpp"
#include "store/layout/record.hpp"

namespace weir {

Task<std::optional<Job>> load_job(Records& records, JobId id) {
  auto record = co_await records.load(std::move(id));
  co_return record ? std::optional{decode_job(std::move(*record))} : std::nullopt;
}

Task<bool> purge_job(Records& records, const Job& job) {
  return records.purge(job.user, job.id, index_keys(job));
}

Task<ReportVerdict> append_report(Records& records, Append append) {
  const ReportVerdict lost{ReportResult::lease_lost};
  if (append.lease.empty()) co_return lost;
  const ReportTerms terms = append.terms();
  const Committed committed = co_await records.commit(commit_of(std::move(append)));
  if (committed.jobs.empty()) co_return lost;
  const Numbers& found = committed.jobs.front().numbers;
  co_return committed.result == Committed::Result::stored ? verdict_of_stored(terms, found)
                                                          : judge_report(terms, found);
}

Task<std::vector<JobId>> ready_ids(Queue& queue, ReadyQuery query) {
  co_return order_of_claiming(co_await queue.front(queue_query(query)), query.limit);
}

Task<std::vector<Job>> ready_jobs(Store& store, ReadyQuery query) {
  std::vector<Job> jobs;
  for (std::vector<JobId> taken; jobs.empty();) {
    std::vector<JobId> ids = co_await ready_ids(store, query);
    if (ids.empty() || ids == taken) break;
    std::vector<Task<std::optional<JobRecord>>> loads;
    loads.reserve(ids.size());
    jobs.reserve(ids.size());
    for (const JobId& id : ids) loads.push_back(store.load(id));
    for (auto& record : co_await all(std::move(loads))) {
      if (!record) continue;
      const Job& job = jobs.emplace_back(decode_job(std::move(*record)));
      // It may have been claimed, erased or moved to another version since the queue was read.
      if (!job.claimable() || job.erasing || !query.versions_of(job.type).contains(job.version))
        jobs.pop_back();
    }
    taken = std::move(ids);
  }
  co_return jobs;
}

}  // namespace weir

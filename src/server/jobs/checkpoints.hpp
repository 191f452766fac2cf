#pragma once

#include "server/jobs/jobs.hpp"

namespace weir {

// Holds a report's checkpoints to the limits, and says what each one replaces.
class CheckpointBudget {
 public:
  // Throws a 413 if the job would pass a limit once it had them all.
  static Task<CheckpointBudget> check(Store& store, const Job& job, const Limits& limits,
                                      std::span<const EventLine> events);
  // For each checkpoint, in order: the size of the value that its key had.
  std::optional<std::size_t> replace(const CheckpointData& checkpoint);

 private:
  std::map<std::string, std::size_t> sizes_;
};

// What a claim carries of the job's earlier runs. It is all JSON, which may hold references.
struct EarlierWork {
  std::string checkpoints = "{}", children = "{}";
  std::vector<std::string> notes;
  std::vector<std::string> questions;  // Those that are no longer in the job's record.
};
Task<EarlierWork> earlier_work(Store& store, const Job& job);

// What a new job takes over from one that it resumes. The texts are whole.
struct Inheritance {
  std::vector<std::string> partial_results;
  Attachments attachments;
  std::optional<std::string> state;
  std::vector<JobFile> files;

  [[nodiscard]] std::size_t bytes() const;
};
Task<Inheritance> inheritance_of(Store& store, const Job& ended, const Limits& limits);
// Writes what is large as blobs of the new job, and gives the steps that follow its submit.
Task<JobRecords::Steps> prepare_inheritance(Store& store, JobId heir, Inheritance inheritance);

// The job's partial results with ids in (after, through] that no job.retrying up to there has made void. They
// may hold references. Nothing if they are larger than `max_bytes`.
Task<std::optional<std::vector<std::string>>> standing_results(Store& store, const Job& job,
                                                               std::uint64_t after, std::uint64_t through,
                                                               std::size_t max_bytes);

}  // namespace weir

#pragma once

#include "platform/base/task.hpp"
#include "store/commit.hpp"

namespace weir {

// A job as a store holds it. Only store/layout knows what its texts and numbers mean.
struct JobRecord {
  std::string description, state;
  Numbers numbers{};
  std::string progress;
  std::uint64_t progress_version = 0;
  Cursor cursor;  // Just before its first event, in that event's epoch.
  Cursor head;    // Its newest event.
  Cursor bookmark;
};

class Records {
 public:
  virtual ~Records() = default;

  // A job loads until it has been purged.
  virtual Task<std::optional<JobRecord>> load(JobId id) = 0;
  // Those of these names that the job has; or with no names, all.
  virtual Task<Attachments> attachments(JobId id, std::vector<std::string> names) = 0;
  virtual Task<Committed> commit(Commit commit) = 0;
  // Erases a bounded part of a job at the stage `erasing`, having first raised the user's floor to its head.
  // True when nothing is left: not its record, events, attachments or blobs, nor these last entries of it in
  // the indexes. Purging it again is harmless. It throws for a job at another stage, as after lost writes.
  virtual Task<bool> purge(User user, JobId id, std::vector<IndexKey> indexed) = 0;
  // Returns once all that has been read from the partition, or from any, would survive a failover. A read can
  // show a write that was never acknowledged, so await this before acknowledging a repeat of one.
  virtual Task<> confirm(std::optional<std::size_t> /*partition*/) { co_return; }
};

}  // namespace weir

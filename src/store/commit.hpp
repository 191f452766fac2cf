#pragma once

#include <map>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "rules/claim_order.hpp"
#include "rules/entry.hpp"
#include "rules/numbers.hpp"
#include "rules/payload.hpp"

// The one kind of write to jobs, their logs, the indexes, the queue and the counters.
namespace weir {

// What readers are shown of a job. It never goes back. The values are part of the stored format.
enum class Stage { unfinished = 0, ended = 1, erasing = 2 };

// The part of a job's record that a transition replaces.
struct JobState {
  std::string text;
  Stage stage = Stage::unfinished;
  std::string lease;  // Empty unless a worker holds the job.
  bool operator==(const JobState&) const = default;
};

// Texts that a job has by name, each written and read without the others.
using Attachments = std::map<std::string, std::string>;

struct JobWrite {
  User user;
  JobId id;
  // What will never change. With it, there must be no such job yet; without it, the user must have one.
  std::optional<std::string> description;
  std::optional<std::string> lease;  // That the job must have. It may not be empty.
  std::vector<Adjustment> numbers;   // None may require anything of a number that an earlier one changes.
  bool from_inbox = false;           // The inbox must hold its submission, which the commit takes out.

  std::optional<JobState> state;        // A new job needs one.
  std::optional<std::string> progress;  // Its version rises by one, unless it is empty.
  std::vector<Entry> entries;           // For the user's log.
  std::vector<Blob> blobs;              // Written beforehand; from now on they last as long as the job.
  Attachments attachments;
  // Makes one of these entries' events the job's bookmark. It says how many of them follow that one.
  std::optional<std::uint32_t> bookmark;
};

struct IndexKey {
  std::string index_name;
  IndexEntry entry;
  auto operator<=>(const IndexKey&) const = default;
};

struct IndexCondition {
  std::string index_name;
  bool empty = true;  // Whether it must hold nothing, or something.
};

// One that reaches zero is removed. A commit that only appends to a job under its lease may change no counter
// that is a queue group's, or whose name another partition uses.
struct CounterChange {
  std::string name;
  std::int64_t delta = 0;
  std::optional<std::int64_t> ceiling;  // Ending above it refuses the commit, unless the change is a fall.
  bool in_totals = false;               // Summed over partitions by Counters::totals().

  [[nodiscard]] bool is_bounded() const { return ceiling && delta >= 0; }
};

// Where a job waits: see Queue. A group holds either jobs or groups.
struct QueuePlace {
  std::string lane;
  std::vector<std::string> groups;  // The outermost first.
  IndexEntry entry;
  bool operator==(const QueuePlace&) const = default;
};

// Changes in one partition, stored whole if all their conditions hold, and otherwise not at all. No job and
// no counter may be named twice. An engine gathers the commits that come together into one transaction or
// script, where each still passes or fails alone.
struct Commit {
  std::size_t partition = 0;
  std::vector<JobWrite> jobs;
  std::vector<IndexCondition> index_conditions;
  std::vector<CounterChange> counters;
  std::vector<IndexKey> unindexed, indexed;

  // These three take effect in this order.
  std::vector<QueuePlace> enqueued, dequeued;
  std::vector<std::string> served_groups;  // They go to the back of the queue.
  // They have gained room. If one of them is in the queue, or a job is enqueued, listeners hear of work.
  std::vector<std::string> freed_groups;

  bool essential = false;  // Passes when the store or its write queue is full.
  // It does harm if it is stored and never acknowledged, so it is sent only if it can be confirmed just now.
  bool cautious = false;
  Time now;

  // Whether it at most changes one job's numbers and progress, adds one entry, and adds to one counter.
  // Engines have quicker ways for those.
  [[nodiscard]] bool is_report() const;
};

struct Committed {
  // In the order in which the conditions are checked.
  enum class Result { job_differs, index_differs, over_ceiling, stored };
  struct Job {
    Numbers numbers;      // As they were found.
    Cursor cursor, head;  // As in JobRecord, once the commit is stored.
  };

  Result result = Result::stored;
  std::string counter;  // The first that would have passed its ceiling.
  // In order, until one differs. That one is here too, if only its numbers did.
  boost::container::small_vector<Job, 1> jobs;
};

}  // namespace weir

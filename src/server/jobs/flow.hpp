#pragma once

#include "server/jobs/records.hpp"
#include "server/jobs/types.hpp"
#include "store/layout/permit_pool.hpp"

namespace weir {

// Holds jobs to their type's pause, `concurrency`, `concurrency_per_key` and `rate`. Those span partitions,
// so no one commit can check them. A job takes its permits before it starts or is queued, and gives them back
// afterwards; a crash in between leaves too few permits free, never too many, until repair() finds it. Any
// loop may use it.
class Flow {
 public:
  // Broadcast when a permit has come free.
  static constexpr std::string_view freed_message = "permit freed";

  Flow(Store& store, Types& types, JobRecords& records) : store_{store}, types_{types}, records_{records} {}

  struct Room {
    std::int64_t jobs = INT64_MAX;  // How many more may start now.
    std::string_view held_by;       // If none may.
    std::optional<Time> opens_at;   // When the rate allows the next.
  };
  Task<Room> room(std::string type);

  // `commit` must start the job with the permit that it is given, or give nothing. Throws a 429 if the type
  // has no room.
  using Start = std::function<Task<JobPtr>(std::optional<IndexEntry> permit)>;
  Task<JobPtr> start(std::string type, JobId id, Start commit);

  // As JobRecords::after_change.
  Task<> follow(const std::optional<Job>& before, Job& job);
  // Puts the job in the line of its concurrency key, if it should be there and may not be. A submit must not
  // be acknowledged before this, or the caller's next job could get ahead of it.
  Task<> take_place(Job& job);
  // For a job that its concurrency key has held for a while. It has no place in the line if a replica failed
  // before it could give it one, or if the store has lost that write.
  Task<> confirm_in_line(const Job& job);

  // Checks some of the permits against their jobs, going on from where it last stopped. For one loop only.
  Task<> repair();

 private:
  enum class Limit : char { concurrency = 'c', per_key = 'k', rate = 'r' };

  [[nodiscard]] PermitPool pool(Limit limit, const std::string& type, const std::string& key = {}) const;
  Task<std::optional<Time>> release_expired(const PermitPool& starts);
  Task<std::optional<IndexEntry>> take_start(const PermitPool& starts, StartRate rate, std::string holder);
  Task<> give_back(const PermitPool& running, IndexEntry permit);
  Task<> join_line(const Job& job);
  Task<> advance(const PermitPool& line, std::string type);
  Task<bool> admit(const PermitPool& line, IndexEntry holder);
  Task<> check_running(const PermitPool& running, IndexEntry permit);
  Task<> check(const PermitPool& pool, IndexEntry holder);
  Task<bool> repair_some(const PermitPool& pool, std::size_t& budget);

  Store& store_;
  Types& types_;
  JobRecords& records_;
  std::string last_repaired_pool_;
  std::optional<IndexEntry> last_checked_;  // In the pool after that one.
};

}  // namespace weir

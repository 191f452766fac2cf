#pragma once

#include <mutex>

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/system_loop.hpp"
#include "store/layout/jobs.hpp"
#include "store/redis/redis_store.hpp"

namespace weir::redis::testing {

// An open store, as one Weir replica has it. Its I/O has a thread of its own, so it goes on while a test
// waits, and every call comes from another loop.
class Replica {
 public:
  explicit Replica(RedisOptions options);
  ~Replica();

  Store* operator->() { return store_.get(); }
  Store& operator*() { return *store_; }
  template <typename T>
  static T run(Task<T> task) {
    return SystemLoop{}.run(std::move(task));
  }

  // From the store's own loop, so that calls which are made together arrive together.
  template <typename T>
  T run_in_one_turn(Task<T> task) {
    return run(run_on(*thread_, std::move(task)));
  }

  // Creates a job of type "work" with one event: running under the lease "lease", or pending.
  JobChange creation(const User& user, Status status = Status::running);
  Task<Committed> send(JobChange change, bool essential = false);
  Job create(const User& user, Status status = Status::running);
  Append report(const Job& job, std::string lines, std::optional<std::uint64_t> batch = std::nullopt);
  ReportResult append(const Job& job, std::string lines);
  // The lines of the job's entries after its first.
  std::vector<std::string> reported(const Job& job);
  void erase(const JobId& id);

  [[nodiscard]] std::size_t times_missed() const;
  [[nodiscard]] bool has_heard(std::string_view lines) const;
  [[nodiscard]] bool has_logged(std::string_view words) const;
  // Waits until a report of the job, whose user must be watched, is stored and heard.
  void await_delivery(const Job& job);

 private:
  mutable std::mutex mutex_;
  std::size_t missed_ = 0;
  std::vector<std::string> heard_;
  std::string log_;
  std::unique_ptr<Loop> thread_ = start_loop("redis");
  std::unique_ptr<Store> store_;
};

// The code of the Problem that the task throws, or "".
template <typename T>
std::string problem_of(Task<T> task) {
  try {
    Replica::run(std::move(task));
    return "";
  } catch (const Problem& problem) {
    return problem.code;
  }
}

}  // namespace weir::redis::testing

#pragma once

#include <mutex>
#include <span>

#include "platform/runtime/concurrency.hpp"
#include "platform/runtime/system_loop.hpp"
#include "store/contract/engine.hpp"
#include "store/layout/jobs.hpp"

namespace weir::contract {

// Ann, Bob and Cat share a tenant, and so a partition. Zoe has no tenant, and another partition.
inline const User ann{"acme", "ann"}, bob{"acme", "bob"}, cat{"acme", "cat"}, zoe{"", "zoe"};

struct Heard {
  std::vector<Change> changes;
  std::vector<std::string> broadcasts;
  std::size_t work_ready = 0;
};

// An open store, and ways to use it that wait for the result.
class Harness {
 public:
  Harness() = default;
  Harness(const Harness&) = delete;
  ~Harness();

  void start(std::unique_ptr<Engine> fresh);
  void open();
  void close();
  void reopen();

  template <typename T>
  T run(Task<T> task) {
    return loop.run(std::move(task));
  }

  // A queued job that is newer than all before it, not yet stored.
  Job new_job(const User& user, std::string type = "render", Priority priority = Priority::normal);
  // With a new revision.
  static JobChange change_of(std::optional<Job> before, Job job);
  [[nodiscard]] Commit commit_of(std::vector<JobChange> changes) const;
  Task<Committed> send(JobChange change) { return store->commit(commit_of({std::move(change)})); }
  [[nodiscard]] Append append_of(const Job& job, std::vector<Entry> entries = {}) const;

  // These throw unless the store takes the write. They give the job as it then loads.
  Job save(const JobChange& change);
  Job add(Job job) { return save(change_of(std::nullopt, std::move(job))); }
  Job add_running(const User& user) { return claim(add(new_job(user))); }
  Job change(const Job& job, const std::function<void(Job&)>& edit, std::vector<Entry> entries = {});
  Job claim(const Job& job);
  Job complete(const Job& job);
  Job mark_erasing(const Job& job);
  Job report(const Job& job, std::string lines, std::uint32_t count = 1);
  Job report_progress(const Job& job, std::string progress);
  Job reload(const Job& job);
  // Gives the number of calls that it took.
  std::size_t purge(const Job& job);

  Page read(const User& user, std::uint64_t after = 0);
  Page read(const Job& job, std::uint64_t after = 0);
  std::vector<JobId> in_index(std::string index_name);
  std::int64_t count(const User& user, std::string counter);

  Heard heard();
  Heard take_heard();
  // Runs the loop until the condition holds; false if it has not after a long while.
  bool eventually(const std::function<bool()>& condition);

  SystemLoop loop;
  std::unique_ptr<Engine> engine;
  std::unique_ptr<Store> store;
  Time now;  // Starts at the store's own. Tests move it forwards.

 private:
  std::mutex mutex_;
  Heard heard_;
};

Entry entry_of(const JobId& job, std::string lines, std::uint32_t count = 1);
std::vector<std::string> lines_of(const Page& page);
// For entries with a line for each event, however they were joined: each event's id and job, then its line.
std::vector<std::string> events_of(std::span<const Entry> entries);
// Every byte value, the awkward ones first.
std::string every_byte();

}  // namespace weir::contract

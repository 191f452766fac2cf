#pragma once

#include "server/jobs/checkpoints.hpp"
#include "server/jobs/jobs.hpp"

namespace weir {

class Dispatcher;

struct Submission {
  TypeRef type;
  User user;
  std::string session, ref;
  std::vector<std::string> tags;
  std::string traceparent;  // As the caller sent it; one that is malformed is dropped.
  Priority priority = Priority::normal;
  std::string input = "null";  // Valid JSON on one line.
  std::vector<JobFile> files;
  std::string meta;
  bool claim = false;
  std::string worker;           // With `claim`.
  std::string idempotency_key;  // Empty for none.
  std::string concurrency_key, unique_key;
  std::optional<Time> run_at;
  std::string when;  // How the caller gave `run_at`, which a repeat must give alike.
  bool by_back_end = false, in_bulk = false;
  bool leaves_room = false;  // It may fill only half of the queue, and is refused beyond that.
  bool hide_input = false, hide_logs = false;  // Even if its type does not.
  std::optional<std::uint32_t> version;        // In place of its type's.
  const Job* predecessor = nullptr;            // The job that it retries.
  std::optional<Inheritance> resumes;
  // Called if the commit is refused and no job has its keys. It throws if it knows a better cause.
  std::function<Task<>()> explain_conflict;
  std::optional<JobId> inbox_id;  // If it lies in the store's inbox, where it was given its id.
  Dispatcher* dispatcher =
      nullptr;  // The running loop's. With it, the job may go straight to a waiting claim.
};

struct Submitted {
  JobPtr job;  // Never null.
  // Unless it is fresh, this is the job that has the idempotency key or the unique key, as it is now.
  enum Kind { fresh, repeat, duplicate } kind = fresh;
};

inline CountLimit half_of(CountLimit limit) { return limit ? CountLimit{(*limit + 1) / 2} : limit; }

// Checks the input and the limits, and stores the job. Whether the caller may submit it is not asked here.
Task<Submitted> submit(Jobs& jobs, Submission submission);

// Throws what submit() would for the submission's names and input.
Task<> check_fit(Jobs& jobs, const Submission& submission);

// The job that has this idempotency key, whatever was submitted with it.
Task<std::optional<JobId>> find_id_by_key(Jobs& jobs, const User& user, std::string_view key);

}  // namespace weir

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "platform/base/time.hpp"

// The model's own account of jobs and events. It follows the docs, and uses none of Weir's rules.
namespace weir::model {

// `TENANT/NAME`, where the tenant may be empty.
using UserKey = std::string;
inline std::string_view tenant_of(std::string_view user) { return user.substr(0, user.find('/')); }

// No schema of the workload's allows a value that has this in it.
inline constexpr std::string_view unfit_mark = "does not fit";

// The number in an id or a cursor, `EPOCH.NUMBER`.
std::uint64_t number_in(std::string_view cursor);

// An event that the store has held. After a lost tail, two may follow the same one.
struct Event {
  std::string id, type, job, data;
  UserKey user;
  std::uint64_t number = 0;
  std::int64_t attempt = 0;
  bool is_internal = false;
  Time time;             // By the store's clock.
  Duration stored_at{};  // By the simulation's.
  const Event *previous_of_job = nullptr, *previous_of_user = nullptr;
  std::string keep_through;    // What a job.retrying must say.
  std::string final_progress;  // On a final event, the job's progress at its end.

  [[nodiscard]] bool is_final() const {
    return type == "job.completed" || type == "job.failed" || type == "job.canceled";
  }
};

struct Job {
  enum class Status { unborn, pending, running, waiting, ended };
  using Files = std::map<std::string, std::string>;  // Their ids, by name.

  std::string id, type, parent, concurrency_key, unique_key;
  std::string tag;  // What its submitter knows it by, from its input.
  UserKey user;
  std::set<std::string> tags;
  std::string retry_of, retried_as;
  Time created_at;
  Status status = Status::unborn;
  std::string waiting_for;  // While it waits: input, time or children.
  std::string outcome;      // Once it has ended: completed, failed or canceled.
  std::string cause;        // The same for the failures of one group.
  std::int64_t attempt = 0, version = 1;
  bool inherits_version = false;
  bool next_start_spends_attempt = true;
  bool is_dead = false, is_erased = false;
  std::string lease;            // Of its latest start.
  std::size_t next_report = 0;  // How many of the events sent under that lease are accounted for.
  bool may_skip_reports = false;
  bool has_key = false;  // It has started, and so holds its concurrency key until it ends.
  // Its permits are written apart from it, so a lost tail may have taken the one and left the other.
  bool outlived_lost_tail = false;
  std::optional<Time> not_before;
  Time ended_at;
  std::string progress;
  std::string open_question;  // Its key.
  std::map<std::string, std::string> checkpoints;
  std::map<std::string, std::string> children;  // Their ids, by key.
  Files input_files, files;
  bool owes_webhook = false, has_repeated_webhook = false;
  const Event *last_event = nullptr, *last_checkpoint = nullptr;

  [[nodiscard]] bool is_unfinished() const { return status != Status::ended; }
};

// All that goes back when the store loses its tail.
struct History {
  std::map<std::string, Job> jobs;
  std::map<UserKey, const Event*> heads;
  std::map<std::string, std::string> jobs_by_origin;  // By idempotency key, or by schedule and tick.
  std::map<std::string, std::vector<Time>> starts;    // By type.
};

// The limits in force.
struct Rules {
  struct Type {
    std::int64_t attempts = 3;
    std::optional<std::int64_t> concurrency, concurrency_per_key, max_active_per_user, rate_starts;
    Duration rate_period{};
  };
  std::map<std::string, Type> types;
  std::int64_t running_per_user = 0, running_per_tenant = 0, pending_per_user = 0;
  Duration keep_ended{}, keep_dead{};
  static constexpr Duration mcp_reply_within = 6s;
};

}  // namespace weir::model

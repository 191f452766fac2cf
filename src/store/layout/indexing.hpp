#pragma once

#include "rules/job.hpp"
#include "store/store.hpp"

// Where a job is indexed and counted. The names are part of the stored format.
namespace weir {

namespace indexes {

// By the time of submitting.
std::string of_status(Status status);
std::string unfinished();
std::string of_user(const User& user);
std::string unfinished_of(const User& user);
std::string of_name_in_tenants(std::string_view user);
std::string of_tenant(std::string_view tenant);
// Unfinished jobs share one, which spares each start two writes.
std::string of_type(std::string_view type, Status status);
std::string of_tag(std::string_view tag);
std::string waiting_for(WaitingFor what);
std::string retried();
// These two have the failed jobs that nobody has retried. In the second, the cause follows each job's id.
std::string of_cause(std::string_view cause);
std::string failures();
std::string of_ref(std::string_view ref);
std::string of_key(const User& user, std::string_view idempotency_key);
std::string of_file(std::string_view file_id);
// It has one empty entry for as long as a job may take the upload.
std::string of_upload(std::string_view file_id);
std::string of_unique_key(const User& user, std::string_view type, std::string_view key);  // Until it ends.
std::string children_of(const JobId& parent);
std::string unfinished_children_of(const JobId& parent);
std::string dead();
std::string deferred();
std::string undelivered();
// By the time of queueing.
std::string claimable(std::string_view type, Priority priority);
// By Job::due_at.
std::string due();
// By Job::wake_at.
std::string wakes();

}  // namespace indexes

// Finds the tenants that have jobs of a user with this name, by skipping through the users' indexes. It takes
// at most two steps for each tenant, and so needs no index of its own.
class TenantSearch {
 public:
  TenantSearch(std::string name, std::size_t limit);

  // The engine looks for the first index that is named this or sorts after it. Nothing when the search is
  // over.
  [[nodiscard]] const std::optional<std::string>& from() const { return from_; }
  // Takes that index, or an empty name if there is none.
  void step(std::string_view index_name);
  [[nodiscard]] const std::vector<std::string>& tenants() const { return tenants_; }

 private:
  void pass(const std::string& tenant);

  std::string name_;
  std::size_t limit_;
  std::optional<std::string> from_;
  std::vector<std::string> tenants_;
};

// Those of index_keys() that only searches read.
void add_search_keys(std::vector<IndexKey>& keys, const Job& job);
// Sorted.
std::vector<IndexKey> index_keys(const Job& job);

void reindex(Commit& commit, const std::optional<Job>& before, const Job& after);

namespace counter {

// These two are how the names of the next two begin.
inline constexpr std::string_view running_of_users = "r", running_of_tenants = "t";
std::string running_of_user(const User& user);
std::string running_of_tenant(std::string_view tenant);
// A child is in neither of these two.
std::string pending_of_user(const User& user);
std::string backlog_of_user(const User& user);
std::string unfinished_of_type(const User& user, std::string_view type);
std::string bytes_of_owner(const User& user);
std::string file_bytes_of_user(const User& user);
// These two are for users of a tenant, and are as of each job's last commit.
std::string bytes_of_user(const User& user);
std::string excess_bytes_of_tenant(std::string_view tenant);

}  // namespace counter

// These two keep one change for each counter, and none that comes to nothing.
void add_count(std::vector<CounterChange>& changes, CounterChange change);
void recount(std::vector<CounterChange>& changes, const std::optional<Job>& before, const Job& after);

// What Counters::totals() says, by type. A deferred job counts as deferred and not as pending.
struct TypeCounts {
  std::array<std::int64_t, statuses.names.size()> by_status{};
  std::int64_t deferred = 0, dead = 0, undelivered = 0;
  std::int64_t held = 0;  // Of the pending ones: see Job::held().
  // How many run, for each version but the first that has unfinished jobs.
  std::map<std::uint32_t, std::int64_t> running_by_version;
  std::map<std::uint32_t, std::int64_t> pending_by_version;  // The same, with the deferred.

  [[nodiscard]] std::int64_t running_of(std::uint32_t version) const;
  [[nodiscard]] std::vector<std::uint32_t> pending_versions() const;
  [[nodiscard]] std::int64_t of(Status status) const {
    return by_status.at(static_cast<std::size_t>(status));
  }
};
using JobCounts = std::map<std::string, TypeCounts>;
JobCounts read_job_counts(const std::map<std::string, std::int64_t>& counters);

}  // namespace weir

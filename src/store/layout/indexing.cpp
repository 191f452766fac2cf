#include "store/layout/indexing.hpp"

#include <algorithm>

namespace weir {
namespace {

constexpr std::size_t usual_keys = 8;
constexpr std::string_view user_indexes = "u";
constexpr std::string_view deferred_state = "deferred", dead_state = "dead",
                           undelivered_state = "undelivered", held_state = "held", version_state = "version";

void add_counts(std::vector<CounterChange>& changes, const Job& job, std::int64_t sign) {
  const auto add = [&](std::string name, bool in_totals, std::uint64_t amount = 1) {
    add_count(changes, {std::move(name), sign * static_cast<std::int64_t>(amount), std::nullopt, in_totals});
  };
  if (job.erasing) return;

  if (!job.ended() && !job.parent) add(counter::unfinished_of_type(job.user, job.type), false);
  if (job.status == Status::pending && !job.parent)
    add(job.in_backlog ? counter::backlog_of_user(job.user) : counter::pending_of_user(job.user), false);
  if (job.status == Status::running) {
    add(counter::running_of_user(job.user), false);
    if (!job.user.tenant.empty()) add(counter::running_of_tenant(job.user.tenant), false);
  }
  add(join_key(job.type, job.deferred() ? deferred_state : statuses[job.status]), true);
  if (job.held()) add(join_key(job.type, held_state), true);
  if (job.version != 1 && !job.ended())
    add(join_key(job.type, version_state, std::to_string(job.version), statuses[job.status]), true);
  if (job.is_dead_letter()) add(join_key(job.type, dead_state), true);
  if (job.undelivered()) add(join_key(job.type, undelivered_state), true);
  if (job.counted_bytes > 0) add(counter::bytes_of_user(job.user), false, job.counted_bytes);
  if (job.excess_bytes > 0) add(counter::excess_bytes_of_tenant(job.user.tenant), false, job.excess_bytes);
  for (const JobFile& file : job.input_files) add(counter::file_bytes_of_user(job.user), false, file.size);
  for (const JobFile& file : job.files) add(counter::file_bytes_of_user(job.user), false, file.size);
}

}  // namespace

std::string indexes::of_status(Status status) { return join_key("s", statuses[status]); }
std::string indexes::unfinished() { return "unfinished"; }
std::string indexes::of_user(const User& user) { return join_key(user_indexes, user.key()); }
std::string indexes::unfinished_of(const User& user) { return join_key("o", user.key()); }
std::string indexes::of_name_in_tenants(std::string_view user) { return join_key("a", user); }
std::string indexes::of_tenant(std::string_view tenant) { return join_key("g", tenant); }
std::string indexes::of_type(std::string_view type, Status status) {
  return join_key("t", type, status < Status::completed ? "active" : statuses[status]);
}
std::string indexes::of_tag(std::string_view tag) { return join_key("l", tag); }
std::string indexes::waiting_for(WaitingFor what) { return join_key("w", waits[what]); }
std::string indexes::retried() { return "retried"; }
std::string indexes::of_cause(std::string_view cause) { return join_key("x", cause); }
std::string indexes::failures() { return "failures"; }
std::string indexes::of_ref(std::string_view ref) { return join_key("r", ref); }
std::string indexes::of_key(const User& user, std::string_view key) { return join_key("k", user.key(), key); }
std::string indexes::of_file(std::string_view file_id) { return join_key("f", file_id); }
std::string indexes::of_upload(std::string_view file_id) { return join_key("i", file_id); }
std::string indexes::of_unique_key(const User& user, std::string_view type, std::string_view key) {
  return join_key("n", user.key(), type, key);
}
std::string indexes::children_of(const JobId& parent) { return join_key("c", parent); }
std::string indexes::unfinished_children_of(const JobId& parent) { return join_key("d", parent); }
std::string indexes::wakes() { return "wakes"; }
std::string indexes::dead() { return "dead"; }
std::string indexes::deferred() { return "deferred"; }
std::string indexes::undelivered() { return "undelivered"; }
std::string indexes::claimable(std::string_view type, Priority priority) {
  return join_key("q", type, priorities[priority]);
}
std::string indexes::due() { return "due"; }

TenantSearch::TenantSearch(std::string name, std::size_t limit) : name_{std::move(name)}, limit_{limit} {
  pass("");
}

void TenantSearch::step(std::string_view index_name) {
  if (take_until(index_name, key_separator) != user_indexes || tenants_.size() == limit_)
    return from_.reset();
  const User user = User::from_key(index_name);
  if (user.name == name_) tenants_.push_back(user.tenant);
  if (user.name < name_) {
    from_ = indexes::of_user({user.tenant, name_});
  } else {
    pass(user.tenant);
  }
}

// No name has a byte that sorts before the one that follows the separator.
void TenantSearch::pass(const std::string& tenant) {
  from_ = join_key(user_indexes, tenant) + static_cast<char>(key_separator + 1);
}

void add_search_keys(std::vector<IndexKey>& keys, const Job& job) {
  if (job.erasing) return;
  const auto add = [&](std::string index) { keys.push_back({std::move(index), {job.created_at, job.id}}); };
  add(indexes::of_type(job.type, job.status));
  if (!job.ended()) add(indexes::unfinished());
  if (!job.user.tenant.empty()) {
    add(indexes::of_tenant(job.user.tenant));
    add(indexes::of_name_in_tenants(job.user.name));
  }
  for (const std::string& tag : job.tags) add(indexes::of_tag(tag));
  if (const auto awaited = job.awaited()) add(indexes::waiting_for(*awaited));
  if (!job.retried_as.empty()) add(indexes::retried());
  if (job.is_open_failure()) {
    add(indexes::of_cause(job.cause));
    keys.push_back({indexes::failures(), {job.created_at, job.id + job.cause}});
  }
}

std::vector<IndexKey> index_keys(const Job& job) {
  std::vector<IndexKey> found;
  found.reserve(usual_keys);
  const auto add = [&](std::string index, Time time) { found.push_back({std::move(index), {time, job.id}}); };
  if (job.due_at) add(indexes::due(), *job.due_at);
  if (job.erasing) return found;

  add(indexes::of_status(job.status), job.created_at);
  add(indexes::of_user(job.user), job.created_at);
  if (!job.ended()) add(indexes::unfinished_of(job.user), job.created_at);
  if (!job.ref.empty()) add(indexes::of_ref(job.ref), job.created_at);
  if (job.receipt) add(indexes::of_key(job.user, job.receipt->key), job.created_at);
  for (const JobFile& file : job.input_files) add(indexes::of_file(file.id), job.created_at);
  for (const JobFile& file : job.files) add(indexes::of_file(file.id), job.created_at);
  if (job.wake_at) add(indexes::wakes(), *job.wake_at);
  if (job.parent) add(indexes::children_of(job.parent->id), job.created_at);
  if (job.parent && !job.ended()) add(indexes::unfinished_children_of(job.parent->id), job.created_at);
  if (!job.unique_key.empty() && !job.ended())
    add(indexes::of_unique_key(job.user, job.type, job.unique_key), job.created_at);
  if (job.is_dead_letter()) add(indexes::dead(), job.created_at);
  if (job.undelivered()) add(indexes::undelivered(), job.created_at);
  if (job.deferred()) add(indexes::deferred(), job.created_at);
  if (job.claimable()) add(indexes::claimable(job.type, job.priority), job.status_since);
  add_search_keys(found, job);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());  // An upload may have two names.
  return found;
}

void reindex(Commit& commit, const std::optional<Job>& before, const Job& after) {
  auto old_keys = before ? index_keys(*before) : std::vector<IndexKey>{};
  auto new_keys = index_keys(after);
  if (commit.indexed.empty()) commit.indexed.reserve(new_keys.size());
  if (commit.unindexed.empty()) commit.unindexed.reserve(old_keys.size());
  // Both are sorted.
  auto old_key = old_keys.begin(), new_key = new_keys.begin();
  while (old_key != old_keys.end() && new_key != new_keys.end()) {
    const auto order = *old_key <=> *new_key;
    if (std::is_lt(order)) commit.unindexed.push_back(std::move(*old_key));
    if (std::is_gt(order)) commit.indexed.push_back(std::move(*new_key));
    old_key += std::is_lteq(order) ? 1 : 0;
    new_key += std::is_gteq(order) ? 1 : 0;
  }
  std::move(old_key, old_keys.end(), std::back_inserter(commit.unindexed));
  std::move(new_key, new_keys.end(), std::back_inserter(commit.indexed));
}

std::string counter::running_of_user(const User& user) { return join_key(running_of_users, user.key()); }
std::string counter::running_of_tenant(std::string_view tenant) {
  return join_key(running_of_tenants, tenant);
}
std::string counter::pending_of_user(const User& user) { return join_key("p", user.key()); }
std::string counter::backlog_of_user(const User& user) { return join_key("l", user.key()); }
std::string counter::unfinished_of_type(const User& user, std::string_view type) {
  return join_key("o", user.key(), type);
}
std::string counter::bytes_of_owner(const User& user) { return join_key("b", user.owner()); }
std::string counter::file_bytes_of_user(const User& user) { return join_key("f", user.key()); }
std::string counter::bytes_of_user(const User& user) { return join_key("u", user.key()); }
std::string counter::excess_bytes_of_tenant(std::string_view tenant) { return join_key("x", tenant); }

void add_count(std::vector<CounterChange>& changes, CounterChange change) {
  const auto found = std::ranges::find(changes, change.name, &CounterChange::name);
  if (found == changes.end()) {
    if (change.delta != 0) changes.push_back(std::move(change));
    return;
  }
  found->delta += change.delta;
  if (found->delta == 0) changes.erase(found);
}

void recount(std::vector<CounterChange>& changes, const std::optional<Job>& before, const Job& after) {
  changes.reserve(usual_keys);
  add_counts(changes, after, 1);
  if (before) add_counts(changes, *before, -1);
}

std::int64_t TypeCounts::running_of(std::uint32_t version) const {
  if (version != 1) return running_by_version.contains(version) ? running_by_version.at(version) : 0;
  std::int64_t running = of(Status::running);
  for (const auto& [other, jobs] : running_by_version) running -= jobs;
  return running;
}

std::vector<std::uint32_t> TypeCounts::pending_versions() const {
  std::vector<std::uint32_t> versions;
  std::int64_t of_first = of(Status::pending) + deferred;
  for (const auto& [version, jobs] : pending_by_version) {
    if (jobs > 0) versions.push_back(version);
    of_first -= jobs;
  }
  if (of_first > 0) versions.push_back(1);
  return versions;
}

JobCounts read_job_counts(const std::map<std::string, std::int64_t>& counters) {
  JobCounts job_counts;
  for (const auto& [name, count] : counters) {
    std::string_view state = name;
    TypeCounts& type = job_counts[std::string{take_until(state, key_separator)}];
    if (state == deferred_state) type.deferred = count;
    if (state == held_state) type.held = count;
    if (std::string_view rest = state; take_until(rest, key_separator) == version_state) {
      const auto version = parse_number<std::uint32_t>(take_until(rest, key_separator)).value();
      type.running_by_version[version] += rest == statuses[Status::running] ? count : 0;
      if (rest == statuses[Status::pending]) type.pending_by_version[version] = count;
    }
    if (state == dead_state) type.dead = count;
    if (state == undelivered_state) type.undelivered = count;
    if (const auto status = statuses.find(state))
      type.by_status.at(static_cast<std::size_t>(*status)) = count;
  }
  return job_counts;
}

}  // namespace weir

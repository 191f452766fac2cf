#include "store/redis/testing/replica.hpp"

#include <algorithm>

#include "platform/runtime/world.hpp"
#include "store/redis/testing/server.hpp"

namespace weir::redis::testing {

Replica::Replica(RedisOptions options) {
  options.log = [this](std::string_view line) {
    const std::scoped_lock lock{mutex_};
    log_.append(line) += '\n';
  };
  store_ = make_redis_store(std::move(options));
  const auto changed = [this](const std::shared_ptr<const Change>& change) {
    const std::scoped_lock lock{mutex_};
    for (const Entry& entry : change->entries) heard_.push_back(entry.lines);
  };
  const auto missed = [this](const std::optional<User>&) {
    const std::scoped_lock lock{mutex_};
    ++missed_;
  };
  run(run_on(*thread_, store_->open({.changed = changed, .missed = missed})));
}

Replica::~Replica() { run(store_->close()); }

JobChange Replica::creation(const User& user, Status status) {
  const Time now = store_->now();
  const Job job{.id = new_job_id(user),
                .type = "work",
                .user = user,
                .status = status,
                .lease = "lease",
                .created_at = now,
                .status_since = now,
                .revision = random_id()};
  return {.job = job, .entries = {{.job = job.id, .count = 1, .lines = "created"}}, .bytes = 7};
}

Task<Committed> Replica::send(JobChange change, bool essential) {
  Commit commit{.essential = essential, .now = store_->now()};
  add_change(commit, change);
  return store_->commit(std::move(commit));
}

Job Replica::create(const User& user, Status status) {
  const JobChange change = creation(user, status);
  if (run(send(change)).result != Committed::Result::stored) throw std::logic_error{"not created"};
  return change.job;
}

Append Replica::report(const Job& job, std::string lines, std::optional<std::uint64_t> batch) {
  const std::size_t bytes = lines.size();
  return {.user = job.user,
          .job = job.id,
          .lease = job.lease,
          .batch = batch,
          .entries = {{.job = job.id, .count = 1, .lines = std::move(lines)}},
          .bytes = bytes,
          .now = store_->now()};
}

ReportResult Replica::append(const Job& job, std::string lines) {
  return run(append_report(*store_, report(job, std::move(lines)))).result;
}

std::vector<std::string> Replica::reported(const Job& job) {
  std::vector<std::string> lines;
  for (Entry& entry : run(store_->read({job.user, job.id, 0, SIZE_MAX})).entries) {
    if (entry.lines != "created") lines.push_back(std::move(entry.lines));
  }
  return lines;
}

void Replica::erase(const JobId& id) {
  const auto before = run(load_job(*store_, id));
  Job job = before.value();
  job.status = Status::canceled;
  job.erasing = true;
  job.due_at = store_->now();
  job.revision = random_id();
  run(send({before, job}, true));
  while (!run(purge_job(*store_, job))) {
  }
}

std::size_t Replica::times_missed() const {
  const std::scoped_lock lock{mutex_};
  return missed_;
}

bool Replica::has_heard(std::string_view lines) const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::count(heard_, lines) > 0;
}

bool Replica::has_logged(std::string_view words) const {
  const std::scoped_lock lock{mutex_};
  return log_.find(words) != std::string::npos;
}

void Replica::await_delivery(const Job& job) {
  const std::string lines = random_token(8);
  eventually("a report is delivered", [&] {
    if (has_heard(lines)) return true;
    append(job, lines);
    return false;
  });
}

}  // namespace weir::redis::testing

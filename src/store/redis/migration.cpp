#include "store/redis/migration.hpp"

#include "rules/job_numbers.hpp"
#include "store/layout/format_1.hpp"
#include "store/layout/indexing.hpp"
#include "store/layout/record.hpp"
#include "store/redis/codec.hpp"
#include "store/redis/job_hash.hpp"
#include "store/redis/queue_codec.hpp"

namespace weir::redis {
namespace {

constexpr std::size_t migrated_at_once = 200;

// Those of a job's hash that format 2 does not have. The first fourteen are read in this order.
constexpr std::array format_1_fields{"record",  "revision", "reports",     "batch",        "paid",
                                     "seen",    "news",     "silent_from", "silent_until", "bytes",
                                     "version", "cursor",   "head",        "entries",      "answers",
                                     "filing",  "user",     "state",       "lease"};

Job decode_format_1_job(const Reply& fields) {
  Job job = decode_format_1(fields[0].text);
  job.revision = fields[1].count();
  job.activity = {.reports = fields[2].count(),
                  .batch = fields[3].count(),
                  .paid_until = fields[4].time(),
                  .last_report_at = fields[5].text.empty() ? std::nullopt : std::optional{fields[5].time()},
                  .news_at = fields[6].time(),
                  .longest_silence = {fields[7].time(), fields[8].time()}};
  job.extent.bytes = fields[9].count();
  return job;
}

// The job's progress, and the fields that number its entries, stay as they are.
Command format_2_fields(const Job& job, const Reply& old_fields) {
  auto [text, stage, lease] = state_of(job);
  const JobRecord record{.description = encode_description(job),
                         .state = std::move(text),
                         .numbers = numbers_of(job),
                         .progress_version = old_fields[10].count(),
                         .cursor = decode_cursor(old_fields[11].text),
                         .head = decode_cursor(old_fields[12].text)};
  return job_fields({job.user, job.id, stage, std::move(lease), record}, old_fields[13].count());
}

Request migration_request(const Keys& keys, const Reply& old_fields) {
  const Job job = decode_format_1_job(old_fields);
  auto request = Request::of(scripts().migrate, keys, keys.job(job.id), keys.job_indexes(), keys.queue(),
                             keys.groups(), keys.counters());
  const Commit rest = changes_from_format_1(job);
  Command counters;
  for (const CounterChange& change : rest.counters) counters.add(change.name, change.delta);

  request.command.add(job.activity.reports)
      .add_list(format_2_fields(job, old_fields))
      .add_list(Command::of(format_1_fields))
      .add_list(index_members(rest.unindexed))
      .add_list(index_members(rest.indexed))
      .add_list(counters);
  if (!rest.enqueued.empty()) add_queue_place(request.command, rest.enqueued.front());
  return request;
}

Task<> migrate_job(Router& router, const Keys& keys, JobId id) {
  Command load{"HMGET", keys.job(id)};
  const Reply fields = co_await router.call({keys.partition(), load.append(Command::of(format_1_fields))});
  if (!fields[0].is_nil()) co_await router.call(migration_request(keys, fields));
}

Task<> migrate_index(Router& router, const Keys& keys, std::string index_name) {
  for (Scan scan{.index_name = std::move(index_name), .limit = migrated_at_once};;) {
    const Reply members = co_await router.call({keys.partition(), scan_index(keys.job_indexes(), scan)});
    if (members.items.empty()) co_return;
    std::vector<Task<>> jobs;
    for (const Reply& member : members.items) {
      scan.after = decode_mark(std::string_view{member.text}.substr(index_prefix(scan.index_name).size()));
      jobs.push_back(migrate_job(router, keys, scan.after->job));
    }
    co_await all(std::move(jobs));
  }
}

}  // namespace

Task<> migrate_from_format_1(Router& router, const Keys& keys) {
  for (std::size_t status = 0; status < statuses.names.size(); ++status)
    co_await migrate_index(router, keys, indexes::of_status(static_cast<Status>(status)));
  co_await migrate_index(router, keys, indexes::due());  // It alone has the jobs that are being erased.
  co_await router.call({keys.partition(), Command{"UNLINK", keys.format_1_queue()}, Access::essential});
}

}  // namespace weir::redis

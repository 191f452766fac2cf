#include "stored_bytes.hpp"

#include <algorithm>
#include <fstream>

#include <unistd.h>

#include "checks.hpp"
#include "protocol/status/heartbeat.hpp"
#include "rules/schedule_state.hpp"
#include "server/operations/operation.hpp"
#include "store/layout/record.hpp"
#include "store/logs.hpp"
#include "store/postgres/news.hpp"
#include "store/postgres/registers.hpp"
#include "store/postgres/snapshot.hpp"
#include "store/redis/codec.hpp"
#include "store/redis/commit_call.hpp"
#include "store/redis/job_hash.hpp"
#include "store/redis/queue_codec.hpp"
#include "store/redis/replica_count.hpp"
#include "store/sqlite/journal_file.hpp"
#include "store/sqlite/journal_record.hpp"
#include "store/stored_numbers.hpp"

namespace weir::fuzz {
namespace {

auto unless_damaged(auto decode, const auto& stored) -> std::optional<decltype(decode(stored))> try {
  return decode(stored);
} catch (const std::exception&) {
  return std::nullopt;
}

// The first writing may drop what means nothing, such as a count of zero.
void check_codec(std::string_view bytes, auto decode, auto encode) {
  const auto value = unless_damaged(decode, bytes);
  if (!value) return;
  const std::string written = std::invoke(encode, *value);
  require(std::invoke(encode, decode(written)) == written, "what was read survives being stored again");
}

Job job_of_lines(std::string_view lines) {
  const std::string_view description = take_until(lines, '\n');
  return decode_job({std::string{description}, std::string{lines}});
}

std::string lines_of_job(const Job& job) { return encode_description(job) + '\n' + state_of(job).text; }

redis::Reply reply_of(std::string_view json) {
  using enum redis::Reply::Kind;
  if (json.starts_with('"')) return {text, json::unquote(json)};
  if (const auto number = parse_number<std::int64_t>(json)) return {integer, "", *number};
  if (!json.starts_with('[')) return {};
  redis::Reply reply{list};
  for (const std::string_view item : json::elements(json, "a reply", 8))
    reply.items.push_back(reply_of(item));
  return reply;
}

}  // namespace

void job_record(std::string_view input) {
  check_codec(input, job_of_lines, lines_of_job);
  if (const auto old = unless_damaged(decode_format_1, input)) {
    const Job migrated = decode_job({encode_description(*old), state_of(*old).text});
    require(lines_of_job(migrated) == lines_of_job(*old), "a job of format 1 survives its migration");
  }
  check_codec(input, decode_numbers, encode_numbers);
}

void documents(std::string_view input) {
  check_codec(input, ScheduleState::decode, &ScheduleState::encode);
  check_codec(input, read_heartbeat, [](const Heartbeat& read) { return write_heartbeat(read).finish(); });
}

void operation(std::string_view input) { check_codec(input, Operation::decode, &Operation::encode); }

void postgres_bytes(std::string_view input) {
  using namespace postgres;
  check_codec(input, Log::decode, &Log::encode);
  check_codec(input, Totals::decode, &Totals::encode);
  const Group group = Group::decode(input);
  require(group.jobs.size() <= input.size(), "a group is no larger than its bytes");
  std::size_t items = 0;
  for (const auto& change : News::decode(input).changes) items += 1 + change->entries.size();
  require(items <= input.size(), "news is no larger than its bytes");
  if (const auto snapshot = unless_damaged(Snapshot::parse, input)) {
    Snapshot merged = *snapshot;
    merged.merge(*snapshot);
    require(merged == *snapshot, "a snapshot learns nothing from itself");
  }
}

void redis_bytes(std::string_view input) {
  using namespace redis;
  check_codec(input, decode_entry, encode_entry);
  check_codec(input, decode_mark, encode_mark);
  check_codec(input, decode_queue_member, encode_queue_member);
  check_codec(input, ReplicaRecord::decode, &ReplicaRecord::encode);
  if (const auto document = decode_document("key", input, fixed_now))
    require(decode_document("key", encode_document(*document), fixed_now) == document,
            "a document survives being stored");
  if (const auto change = unless_damaged(std::bind_front(decode_change, User{}), input))
    require(line_bytes(change->entries) <= input.size(), "a change is no larger than its bytes");
  const Commit commit{.jobs = {{}}, .counters = {{"running", 1, 1}}};
  const redis::Reply headers{redis::Reply::Kind::text, std::string{input}};
  const Committed stored = decode_committed(commit, headers, headers);
  require(
      stored.result == Committed::Result::stored && stored.jobs.size() == input.size() / least_header_bytes,
      "a stored commit has a job for each whole header");
  const redis::Reply condition{.kind = redis::Reply::Kind::integer, .integer = std::ssize(input)};
  require(decode_committed(commit, headers, condition).result != Committed::Result::stored,
          "a commit that names a failed condition is not stored");
}

void redis_reply(std::string_view input) {
  using namespace redis;
  const auto reply = unless_refused([&] { return reply_of(json::validate(input, "a reply")); });
  if (!reply) return;
  if (const auto page = unless_damaged(decode_page, *reply))
    require(line_bytes(page->entries) <= input.size(), "a page is no larger than its bytes");
  if (const auto record = unless_damaged(decode_record, *reply))
    require(record->has_value() == !(*reply)[0].is_nil(), "a job exists if it has a description");
  if (const auto row = unless_damaged(std::bind_front(decode_row, "job"), *reply))
    require(row->has_value() == !(*reply)[0].is_nil(), "a job is moved if it has a description");
  if (const auto lines = unless_damaged(std::bind_front(decode_front, QueueQuery{{{"lane"}}}), *reply))
    require(std::ranges::none_of(*lines, [](const QueueLine& line) { return line.jobs.empty(); }),
            "every line of the queue has a job");
}

void sqlite_journal(std::string_view input) {
  const auto take = [&](std::string_view /*row*/) { return sqlite::take_record(input); };
  for (std::size_t before = input.size(); before > 0; before = input.size()) {
    const auto record = unless_damaged(take, input);
    if (!record) return;
    require(input.size() < before && record->commit.jobs.size() == 1,
            "a record takes bytes, and is of one job");
  }
}

void sqlite_journal_file(std::string_view input) {
  using namespace sqlite;
  const auto database = std::filesystem::temp_directory_path() / ("weir-fuzz-" + std::to_string(getpid()));
  const auto path = JournalFile::path_for(database);
  std::ofstream{path, std::ios::binary} << input;
  JournalFile file{database, false};
  JournalRows rows = file.recover();
  std::size_t bytes = 0;
  for (const auto& [position, row] : rows) bytes += row.size();
  require(bytes <= input.size(), "rows are no larger than their file");

  const std::int64_t last = rows.empty() ? 0 : rows.rbegin()->first;
  if (last < largest_number) {
    rows[last + 1] = input;
    require(file.append(last + 1, input, INT64_MIN) && JournalFile::read(database) == rows,
            "a new row joins those that were recovered, whatever else the file holds");
  }
  file.remove();
}

}  // namespace weir::fuzz

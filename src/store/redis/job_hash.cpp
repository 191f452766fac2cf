#include "store/redis/job_hash.hpp"

#include <fmt/format.h>

#include "store/redis/codec.hpp"
#include "store/stored_numbers.hpp"

namespace weir::redis {
namespace {

constexpr std::string_view zero{"\0", 1};

constexpr std::size_t progress_version_at = (Numbers{}.size() + 4) * sizeof(double);

// The places of what a load gives.
enum Loaded : std::uint8_t { description, state, header, progress, bookmark, holder };

std::uint64_t progress_version_in(std::string_view header) {
  return static_cast<std::uint64_t>(read_numbers<1>(header.substr(progress_version_at)).back());
}

Stage stage_in(std::string_view header) {
  return static_cast<Stage>(
      std::clamp<std::int64_t>(read_numbers<2>(header.substr(progress_version_at)).back(), 0, 2));
}

std::string encode_header(const JobRecord& record, Stage stage, std::uint64_t entries) {
  const auto number = [](auto value) { return static_cast<std::int64_t>(value); };
  std::string header = encode_numbers(record.numbers);
  append_numbers<7>(
      header, {number(record.cursor.epoch), number(record.cursor.seq), number(record.head.epoch),
               number(record.head.seq), number(record.progress_version), number(stage), number(entries)});
  return header;
}

}  // namespace

void add_holder(Command& command, const User& user, std::optional<std::string_view> lease) {
  command.add_joined({user.key(), zero, lease.value_or(""), lease ? zero : ""});
}

void add_job_fields(Command& command, const JobWrite& write) {
  if (write.description) command.add("description", *write.description);
  if (write.state)
    add_holder(command.add("changing", write.state->text, "holder"), write.user, write.state->lease);
  if (write.progress) command.add("progress", *write.progress);
}

std::size_t count_job_field_words(const JobWrite& write) {
  return (write.description ? 2 : 0) + (write.state ? 4 : 0) + (write.progress ? 2 : 0);
}

Command job_fields(const transfer::JobRow& job, std::uint64_t entries) {
  const JobRecord& record = job.record;
  Command fields{"header", encode_header(record, job.stage, entries)};
  if (record.bookmark != Cursor{})
    fields.add("bookmark", fmt::format("{} {}", record.bookmark.epoch, record.bookmark.seq));
  add_job_fields(fields,
                 {.user = job.user,
                  .description = record.description,
                  .state = {{record.state, job.stage, job.lease}},
                  .progress = record.progress.empty() ? std::nullopt : std::optional{record.progress}});
  return fields;
}

Command load_command(const std::string& key) {
  return Command{"HMGET", key, "description", "changing", "header", "progress", "bookmark"};
}

std::optional<JobRecord> decode_record(Reply fields) {
  if (fields[description].is_nil()) return std::nullopt;
  const auto [numbers, cursor, head] = decode_committed_job(fields[header].text, fields[header].text);
  return JobRecord{.description = std::move(fields[description].text),
                   .state = std::move(fields[state].text),
                   .numbers = numbers,
                   .progress = std::move(fields[progress].text),
                   .progress_version = progress_version_in(fields[header].text),
                   .cursor = cursor,
                   .head = head,
                   .bookmark = decode_cursor(fields[bookmark].text)};
}

Command load_row_command(const std::string& key) { return load_command(key).add("holder"); }

std::optional<transfer::JobRow> decode_row(JobId id, Reply fields) {
  if (fields[description].is_nil()) return std::nullopt;
  std::string_view held = fields[holder].text;
  transfer::JobRow job{User::from_key(take_until(held, '\0')), std::move(id), stage_in(fields[header].text),
                       std::string{take_until(held, '\0')}};
  job.record = decode_record(std::move(fields)).value();
  return job;
}

Committed::Job decode_committed_job(std::string_view found, std::string_view written) {
  const auto places = read_numbers<4>(written.substr(sizeof(double) * Numbers{}.size()));
  const auto cursor_at = [&](std::size_t at) {
    return Cursor{static_cast<std::uint64_t>(places.at(at)), static_cast<std::uint64_t>(places.at(at + 1))};
  };
  return {decode_numbers(found), cursor_at(0), cursor_at(2)};
}

}  // namespace weir::redis

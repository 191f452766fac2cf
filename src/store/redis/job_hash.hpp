#pragma once

#include "store/redis/resp.hpp"
#include "store/store.hpp"
#include "store/transfer.hpp"

// A job's hash. Its fields are part of the stored format:
//
//   description, changing   The two texts of its record.
//   holder                  Its user's key and its lease, each followed by a zero byte.
//   header                  All that a commit reads, as doubles: its numbers, cursor and head, the version
//                           of its progress, its stage, how many of its entries have fields, and the last
//                           event of each of the others.
//   progress, bookmark      If it has them.
//   1, 2, 3…                The last event of each of its older entries.
//
// Lua pays for every field that it reads or writes, so there are few.
namespace weir::redis {

// How the holder of this user's job begins, under any lease or the given one.
void add_holder(Command& command, const User& user, std::optional<std::string_view> lease = {});

// The fields that a write sets besides its header, with the progress last.
void add_job_fields(Command& command, const JobWrite& write);
std::size_t count_job_field_words(const JobWrite& write);
// All the fields of a job. `entries` says how many of its entries already have numbered fields.
Command job_fields(const transfer::JobRow& job, std::uint64_t entries);

Command load_command(const std::string& key);
std::optional<JobRecord> decode_record(Reply fields);
// The same with the job's user, stage and lease.
Command load_row_command(const std::string& key);
std::optional<transfer::JobRow> decode_row(JobId id, Reply fields);

// Every header has at least this many bytes, and fewer than twice as many.
inline constexpr std::size_t least_header_bytes = (Numbers{}.size() + 7) * sizeof(double);
// From its header as a commit found it, and as that wrote it.
Committed::Job decode_committed_job(std::string_view found, std::string_view written);

}  // namespace weir::redis

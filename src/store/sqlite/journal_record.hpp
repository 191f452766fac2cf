#pragma once

#include "store/sqlite/job_row.hpp"

// How a commit lies in a row of the journal. This is part of the stored format:
//
//   JOB WRITES EPOCH SEQ SUM COUNT DELTA COUNTER_SIZE PROGRESS_SIZE LINES_SIZE, what each number gained, \n
//
// and then the counter's name, the progress and the lines.
namespace weir::sqlite {

// What a record was written on top of. It is replayed only onto the same. Otherwise it has been filed, or it
// follows a write that was lost, and its events would take ids that readers know for others.
struct RecordBasis {
  static RecordBasis of(const JobRow& job, Cursor head);

  std::uint64_t writes = 0;  // The job's.
  Cursor head;               // Of its user's log.
  std::int64_t sum = 0;      // Of the job's numbers, which tells apart two histories of the same length.
  bool operator==(const RecordBasis&) const = default;
};

// The commit must be a report. Call this once the job has taken it.
void write_record(std::string& row, const RecordBasis& basis, const JobRow& job, const Numbers& before,
                  const Commit& commit);

struct JournalRecord {
  RecordBasis basis;
  Commit commit;  // With no user, time or conditions.
};
// Removes the first record from the row.
JournalRecord take_record(std::string_view& row);

}  // namespace weir::sqlite

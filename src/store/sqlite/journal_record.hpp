#pragma once

#include "store/sqlite/job_row.hpp"

// How an append lies in a row of the journal. This is part of the stored format:
//
//   JOB REVISION REPORTS TIME BATCH COST BYTES COUNT PROGRESS_SIZE LINES_SIZE\n, the progress, the lines
namespace weir::sqlite {

struct JournalRecord {
  // The job's state just before. A job in any other has had this append filed.
  std::uint64_t revision = 0, reports = 0;
  Append append;  // With no user or lease, and nothing that a guard could refuse.
};

// Call it once the job has counted the append, which has at most one entry. One that was not stored only
// renews the lease.
void write_record(std::string& row, const JobRow& job, const Append& append, bool stored);
// Removes the first record from the row.
JournalRecord take_record(std::string_view& row);

}  // namespace weir::sqlite

#include "store/postgres/job_rows.hpp"

#include "store/postgres/packing.hpp"

namespace weir::postgres {
namespace {

std::string pack_numbers(const JobRecord& record) {
  std::string packed;
  for (const std::int64_t number : record.numbers) pack(packed, number);
  for (const Cursor& each : {record.cursor, record.head, record.bookmark}) pack(packed, each.epoch, each.seq);
  return packed;
}

// From the column of its numbers and the two after that.
void read_activity(const Row& row, int column, JobRecord& record) {
  Unpacker packed{row.view(column)};
  for (std::int64_t& number : record.numbers) number = packed.number();
  for (Cursor* each : {&record.cursor, &record.head, &record.bookmark})
    *each = {packed.count(), packed.count()};
  record.progress = row.text(column + 1);
  record.progress_version = row.count(column + 2);
}

}  // namespace

JobRecord record_of(const Row& row) {
  JobRecord record{row.text(1), row.text(2)};
  read_activity(row, 3, record);
  return record;
}

std::optional<StoredProgress> JobRow::progress(const JobId& id) const {
  if (record.progress.empty()) return std::nullopt;
  return StoredProgress{id, record.progress_version, record.progress};
}

void JobRows::look_up(Pipeline& pipeline) {
  Columns<Bytes> ids, submitted_ids;
  std::vector<JobRow*> jobs, submitted;
  for (auto& [id, job] : rows_) {
    ids.add(id);
    jobs.push_back(&job);
    if (!job.may_be_in_inbox) continue;
    submitted_ids.add(id);
    submitted.push_back(&job);
  }
  if (ids.empty()) return;
  pipeline.add(Statement::call("find_jobs", ids), [jobs = std::move(jobs)](const Rows& rows) {
    for (const Row row : rows.all()) {
      JobRow& job = *jobs.at(row.ordinal());
      job = {row.place(1), row.text(2), row.text(4), static_cast<Stage>(row.number(3)), {}, true};
      read_activity(row, 5, job.record);
    }
  });
  if (submitted_ids.empty()) return;
  pipeline.add(Statement::call("find_submissions", submitted_ids), [submitted](const Rows& rows) {
    for (const Row row : rows.all()) submitted.at(row.ordinal())->submission = row.place(1);
  });
}

void JobRows::attach(const JobWrite& write) {
  for (const auto& [name, text] : write.attachments) attachments_[{write.id, name}] = text;
  for (const Blob& blob : write.blobs) kept_blobs_.add(write.id, blob.id);
}

void JobRows::store(Pipeline& pipeline) const {
  Columns<Bytes, Bytes, Bytes, Int, Bytes, Bytes, Bytes, Bytes, Int> added;
  Columns<Place, Int, Bytes, Bytes, Bytes, Bytes, Int> changed;
  Columns<Place> admitted;
  for (const auto& [id, job] : rows_) {
    const JobRecord& record = job.record;
    if (!job.is_changed) continue;
    const auto stage = static_cast<int>(job.stage);
    if (job.place) {
      changed.add(job.place, stage, job.lease,
                  job.has_new_state ? std::optional<Bytes>{record.state} : std::nullopt, pack_numbers(record),
                  record.progress, record.progress_version);
    } else {
      added.add(id, job.user_key, record.description, stage, job.lease, record.state, pack_numbers(record),
                record.progress, record.progress_version);
    }
    if (job.submission) admitted.add(job.submission);
  }
  Columns<Bytes, Bytes, Bytes> attached;
  for (const auto& [key, text] : attachments_) attached.add(key.first, key.second, text);

  pipeline.call_with("add_jobs", added);
  pipeline.call_with("change_jobs", changed);
  pipeline.call_with("put_attachments", attached);
  pipeline.call_with("keep_blobs", kept_blobs_);
  pipeline.call_with("erase_submissions", admitted);
}

}  // namespace weir::postgres

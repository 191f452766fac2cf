#include "store/sqlite/job_row.hpp"

namespace weir::sqlite {

std::optional<StoredProgress> JobRow::progress() const {
  if (activity.progress.empty()) return std::nullopt;
  return StoredProgress{id, activity.progress_version, activity.progress};
}

void JobRow::reach(Cursor before, Cursor head) {
  if (extent.head.seq == 0) extent.cursor = {head.epoch, before.seq};
  extent.head = head;
}

std::optional<JobRow> find_job(Connection& db, const JobId& id) {
  JobRow job{.id = id};
  auto& [reports, batch, paid_until, last_report_at, progress, progress_version, news_at, silence] =
      job.activity;
  auto& [cursor, head, bytes] = job.extent;
  const bool found =
      db.query("find_job", id)
          .next(job.number, job.stage, job.revision, job.lease, job.has_answers,         //
                reports, batch, paid_until, last_report_at, progress_version, progress,  //
                news_at, silence.from, silence.until,                                    //
                cursor.epoch, cursor.seq, head.epoch, head.seq, bytes,                   //
                job.user_key, job.log.number, job.log.head.epoch, job.log.head.seq, job.log.term);
  if (!found) return std::nullopt;
  return job;
}

void save_activity(Connection& db, const JobRow& job) {
  const auto& [reports, batch, paid_until, last_report_at, progress, progress_version, news_at, silence] =
      job.activity;
  const auto& [cursor, head, bytes] = job.extent;
  db.run("set_job_activity", reports, batch, paid_until, last_report_at, progress_version, progress,  //
         news_at, silence.from, silence.until,                                                        //
         cursor.epoch, cursor.seq, head.epoch, head.seq, bytes, job.number);
}

}  // namespace weir::sqlite

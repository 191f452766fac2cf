-- name: find_job
SELECT jobs.number, stage, revision, lease, has_answers,
       reports, batch, paid_until, last_report_at, progress_version, progress, news_at, silent_from, silent_until,
       cursor_epoch, cursor_seq, head_epoch, head_seq, bytes,
       user, log, epoch, head, term
FROM jobs JOIN logs ON logs.number = log
WHERE id = :id;

-- name: add_job
INSERT INTO jobs (id, log) VALUES (:id, :log);

-- name: set_job_state
UPDATE jobs SET stage = :stage, revision = :revision, lease = :lease, has_answers = :has_answers
WHERE number = :job;

-- name: set_job_activity
UPDATE jobs SET
  reports = :reports, batch = :batch, paid_until = :paid_until, last_report_at = :last_report_at,
  progress_version = :progress_version, progress = :progress,
  news_at = :news_at, silent_from = :silent_from, silent_until = :silent_until,
  cursor_epoch = :cursor_epoch, cursor_seq = :cursor_seq, head_epoch = :head_epoch, head_seq = :head_seq,
  bytes = :bytes
WHERE number = :job;

-- name: erase_job
DELETE FROM jobs WHERE number = :job;

-- name: progress_of_log
SELECT id, progress_version, progress FROM jobs WHERE log = :log AND stage = 0 AND progress != '';

-- name: find_record
SELECT record FROM records WHERE job = :job;

-- name: put_record
INSERT OR REPLACE INTO records VALUES (:job, :record);

-- name: erase_record
DELETE FROM records WHERE job = :job;

-- name: put_contender
INSERT OR REPLACE INTO contenders VALUES (:job, :user, :type, :priority, :since, :running);

-- name: erase_contender
DELETE FROM contenders WHERE job = :job;

-- name: all_contenders
SELECT job, user, type, priority, since, running FROM contenders ORDER BY since, job;

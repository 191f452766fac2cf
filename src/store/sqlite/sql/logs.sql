-- name: find_log
SELECT number, epoch, head, term, floor FROM logs WHERE user = :user;

-- name: add_log
INSERT INTO logs (user) VALUES (:user);

-- name: set_log_head
UPDATE logs SET epoch = :epoch, head = :head, term = :term WHERE number = :log;

-- name: raise_floor
UPDATE logs SET floor = :floor WHERE number = :log AND floor < :floor;

-- name: epochs_of_log
SELECT id, start FROM epochs WHERE log = :log ORDER BY start;

-- name: add_epoch
INSERT INTO epochs VALUES (:log, :start, :id);

-- name: keep_newest_epochs
DELETE FROM epochs WHERE log = :log AND start <= (
  SELECT start FROM epochs WHERE log = :log ORDER BY start DESC LIMIT 1 OFFSET :kept);

-- name: add_entry
INSERT INTO entries (log, job, epoch, last, count, final, progress_version, progress, lines)
VALUES (:log, :job, :epoch, :last, :count, :final, :progress_version, :progress, :lines);

-- name: entries_of_log
SELECT id, epoch, last, count, final, entries.progress_version, entries.progress, lines
FROM entries LEFT JOIN jobs ON jobs.number = job
WHERE entries.log = :log AND last > :after ORDER BY last;

-- name: entries_of_job
SELECT :id, epoch, last, count, final, progress_version, progress, lines
FROM entries WHERE job = :job AND last > :after ORDER BY last;

-- name: erase_oldest_entries
DELETE FROM entries WHERE number IN (SELECT number FROM entries WHERE job = :job ORDER BY last LIMIT :most);

-- name: keep_newest_entries
DELETE FROM entries WHERE job = :job AND last <= (
  SELECT last FROM entries WHERE job = :job ORDER BY last DESC LIMIT 1 OFFSET :kept);

-- name: add_journal_row
INSERT INTO journal VALUES (:position, :records);

-- name: add_journal_row_unless_there
INSERT OR IGNORE INTO journal VALUES (:position, :records);

-- name: journal_rows
SELECT position, records FROM journal ORDER BY position;

-- name: trim_journal
DELETE FROM journal WHERE position <= :position;

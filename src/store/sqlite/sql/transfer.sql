-- name: every_log
SELECT number, user, head, floor FROM logs WHERE head > 0;

-- name: every_job
SELECT user, id, stage, lease, description, state, numbers, progress, progress_version,
       cursor_epoch, cursor_seq, head_epoch, head_seq, bookmark_epoch, bookmark_seq
FROM jobs CROSS JOIN logs ON logs.number = log
JOIN descriptions ON descriptions.job = jobs.number JOIN states ON states.job = jobs.number;

-- name: every_entry
SELECT user, id, entries.epoch, last, count, final, entries.progress_version, entries.progress, lines
FROM logs CROSS JOIN entries ON entries.log = logs.number LEFT JOIN jobs ON jobs.number = job
ORDER BY logs.number, last;

-- name: every_attachment
SELECT id, name, text FROM attachments CROSS JOIN jobs ON number = job;

-- name: every_kept_chunk
SELECT job, id, position, bytes FROM blobs CROSS JOIN chunks ON blob = number WHERE expires IS NULL;

-- name: every_index_entry
SELECT part, name, time, job FROM indexes;

-- name: every_counter
SELECT part, name, value, in_totals FROM counters;

-- name: every_queue_member
SELECT part, path, position, name FROM queue;

-- name: add_whole_log
INSERT INTO logs (user, head, floor, epoch) VALUES (:user, :head, :floor, :epoch);

-- name: number_of_job
SELECT number FROM jobs WHERE id = :id;

-- name: find_document
SELECT value FROM documents WHERE collection = :collection AND key = :key;

-- name: erase_other_documents
DELETE FROM documents WHERE collection != :collection;

-- name: touch_blob
INSERT INTO blobs (job, id, expires) VALUES (:job, :id, :expires)
ON CONFLICT DO UPDATE SET expires = iif(expires IS NULL, NULL, :expires)
RETURNING number;

-- name: keep_blob
UPDATE blobs SET expires = NULL WHERE job = :job AND id = :id;

-- name: any_blob_of_job
SELECT number FROM blobs WHERE job = :job LIMIT 1;

-- name: any_expired_blob
SELECT number FROM blobs WHERE expires <= :now LIMIT 1;

-- name: erase_blob
DELETE FROM blobs WHERE number = :blob;

-- name: put_chunk
INSERT OR REPLACE INTO chunks VALUES (:blob, :position, :bytes);

-- name: find_chunk
SELECT bytes FROM blobs JOIN chunks ON blob = number WHERE job = :job AND id = :id AND position = :position;

-- name: erase_chunks
DELETE FROM chunks WHERE rowid IN (SELECT rowid FROM chunks WHERE blob = :blob LIMIT :most);

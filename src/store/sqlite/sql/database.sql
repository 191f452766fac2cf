-- name: begin_reading
BEGIN;

-- name: begin_writing
BEGIN IMMEDIATE;

-- name: commit
COMMIT;

-- name: identify
SELECT application_id, user_version, NOT EXISTS (SELECT 1 FROM sqlite_schema)
FROM pragma_application_id, pragma_user_version;

-- name: reusable_bytes
SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size;

-- name: copy_database
VACUUM INTO :path;

-- name: write_probe
INSERT INTO probe VALUES (1, 1) ON CONFLICT DO UPDATE SET checks = checks + 1 RETURNING checks;

-- name: read_probe
SELECT checks FROM probe WHERE number = 1;

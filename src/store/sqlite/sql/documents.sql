-- name: all_documents
SELECT collection, key, value, expires FROM documents;

-- name: put_document
INSERT OR REPLACE INTO documents VALUES (:collection, :key, :expires, :value);

-- name: add_document
INSERT OR IGNORE INTO documents VALUES (:collection, :key, :expires, :value);

-- name: erase_document
DELETE FROM documents WHERE collection = :collection AND key = :key;

-- name: erase_expired_documents
DELETE FROM documents WHERE rowid IN (SELECT rowid FROM documents WHERE expires <= :now LIMIT :most)
RETURNING collection, key;

-- Format 1. In these files the schema's name is put in place of `weir`. Times are microseconds since 1970, and all
-- text is bytes, so that nothing depends on the database's encoding or collation.
--
-- While any client holds an old snapshot, PostgreSQL keeps every version of every row, and a plain lookup steps
-- through them all. So a row that changes often has a `generation` in its key, which rises at every 16th write, and
-- lookups take the highest. Lists that are emptied from the front have `floors`.

CREATE TABLE weir.format (
  version  int8 PRIMARY KEY,
  routines bytea NOT NULL  -- A digest of the functions that are installed.
);
INSERT INTO weir.format VALUES (1, '');

-- See store/records.hpp.
CREATE TABLE weir.jobs (
  generation       int8 NOT NULL,
  writes           int8 NOT NULL,
  stage            int8 NOT NULL,
  progress_version int8 NOT NULL,
  id               bytea NOT NULL,
  user_key         bytea NOT NULL,
  description      bytea NOT NULL,
  lease            bytea NOT NULL,
  state            bytea NOT NULL,
  numbers          bytea NOT NULL,  -- The job's numbers, then its cursor, head and bookmark.
  progress         bytea NOT NULL,
  PRIMARY KEY (id, generation)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off);

CREATE TABLE weir.attachments (
  job  bytea NOT NULL,
  name bytea NOT NULL,
  text bytea NOT NULL,
  PRIMARY KEY (job, name)
);

-- See rules/entry.hpp. An entry of the user's own has the user's key as its job.
CREATE TABLE weir.entries (
  epoch            int8 NOT NULL,
  last             int8 NOT NULL,
  count            int8 NOT NULL,
  progress_version int8 NOT NULL,
  final            bool NOT NULL,
  user_key         bytea NOT NULL,
  job              bytea NOT NULL,
  progress         bytea NOT NULL,
  lines            bytea NOT NULL,
  PRIMARY KEY (user_key, last)
) WITH (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off);
CREATE INDEX ON weir.entries (job, last);
ALTER TABLE weir.entries ALTER lines SET STORAGE EXTERNAL;

-- Small values that commits change: see registers.hpp.
CREATE TABLE weir.registers (
  generation int8 NOT NULL,
  writes     int8 NOT NULL,
  number     int8 NOT NULL,
  review_at  int8,  -- It is erased then if it is empty. Until then it hides its old versions.
  key        bytea NOT NULL,
  data       bytea NOT NULL,
  PRIMARY KEY (key, generation)
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off);
CREATE INDEX ON weir.registers (review_at) WHERE review_at IS NOT NULL;

-- Ordered lists: the indexes, the queue, and each user's jobs that show progress. See lists.hpp.
CREATE TABLE weir.lists (
  position int8 NOT NULL,
  part     int8 NOT NULL,
  name     bytea NOT NULL,
  member   bytea NOT NULL,
  -- An index is in order within each partition, since it may be read for one alone. The others are in one order.
  shard    int2 NOT NULL GENERATED ALWAYS AS (CASE WHEN name < 'j' THEN part ELSE 0 END) STORED,
  PRIMARY KEY (name, shard, position, member)
) WITH (autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = off);

-- The floor of a list's shard is the lowest of its newest generation, if it has any. Before it, there are members only at the
-- positions of its `stragglers`, such as a group that waits at its limit while those behind it are served.
CREATE UNLOGGED TABLE weir.floors (
  generation int8 NOT NULL,  -- When it was raised.
  position   int8 NOT NULL,
  shard      int8 NOT NULL,
  name       bytea NOT NULL,
  stragglers int8[] NOT NULL  -- In order. An index has none.
) WITH (vacuum_truncate = off);
CREATE INDEX ON weir.floors (name, shard, generation DESC, position);

-- Each batch takes one, and makes its groups' turns in the queue from it.
CREATE SEQUENCE weir.turns;

CREATE TABLE weir.chunks (
  blob     int8 NOT NULL,
  position int8 NOT NULL,
  expires  int8,  -- Until a commit keeps it.
  job      bytea NOT NULL,
  bytes    bytea NOT NULL,
  PRIMARY KEY (job, blob, position)
);
CREATE INDEX ON weir.chunks (expires) WHERE expires IS NOT NULL;
ALTER TABLE weir.chunks ALTER bytes SET STORAGE EXTERNAL;

-- A key may be longer than an index allows, so its digest stands in.
CREATE TABLE weir.documents (
  expires    int8,
  collection bytea NOT NULL,
  digest     bytea NOT NULL,
  key        bytea NOT NULL,
  value      bytea NOT NULL,
  PRIMARY KEY (collection, digest)
);
CREATE INDEX ON weir.documents (expires) WHERE expires IS NOT NULL;

-- A member is found by its time and not by its key, which passes over its old versions.
CREATE UNLOGGED TABLE weir.presence (
  expires    int8 NOT NULL,
  collection bytea NOT NULL,
  key        bytea NOT NULL,
  value      bytea NOT NULL
) WITH (vacuum_truncate = off);
CREATE INDEX ON weir.presence (collection, expires);
CREATE INDEX ON weir.presence ((-expires));  -- Only the sweep's condition fits it.

-- Rates and the like: see Counters::adjust().
CREATE UNLOGGED TABLE weir.numbers (
  generation int8 NOT NULL,
  writes     int8 NOT NULL,
  value      int8 NOT NULL,
  expires    int8 NOT NULL,
  name       bytea NOT NULL,
  PRIMARY KEY (name, generation)
) WITH (fillfactor = 50, vacuum_truncate = off);

-- What the batches of the last few seconds have to tell other replicas: see feed.hpp.
CREATE UNLOGGED TABLE weir.feed (
  xid        int8 NOT NULL,
  term       int8 NOT NULL,
  written_at int8 NOT NULL,
  buckets    int8[] NOT NULL,
  hints      bytea[] NOT NULL
) WITH (vacuum_truncate = off);
CREATE INDEX ON weir.feed (xid);
ALTER TABLE weir.feed ALTER hints SET STORAGE EXTERNAL;

-- What weir.submit() has taken, until a replica makes jobs of it.
CREATE TABLE weir.submissions (
  xid          int8 NOT NULL,
  number       int8 GENERATED BY DEFAULT AS IDENTITY,
  submitted_at int8 NOT NULL,
  id           bytea PRIMARY KEY,
  body         bytea NOT NULL
) WITH (vacuum_truncate = off);
CREATE INDEX ON weir.submissions (xid, number);

-- How many standbys a primary has had in step. PostgreSQL itself forgets one that goes.
CREATE TABLE weir.standbys (
  lineage text PRIMARY KEY,
  count   int8 NOT NULL
);

-- What a health check writes, and erases again.
CREATE TABLE weir.probes (token int8 PRIMARY KEY) WITH (vacuum_truncate = off);

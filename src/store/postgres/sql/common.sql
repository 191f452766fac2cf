-- The planner folds these into the statements that use them.

CREATE OR REPLACE FUNCTION weir.clock() RETURNS int8 LANGUAGE sql AS $$
  SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8
$$;

-- The first half of the key of each advisory lock, so that two schemas share none.
CREATE OR REPLACE FUNCTION weir.lock_space() RETURNS int4 LANGUAGE sql STABLE AS $$
  SELECT 'weir.format'::regclass::oid::int4
$$;

-- Differs in a copy of the data, such as a restored dump.
CREATE OR REPLACE FUNCTION weir.copy_name() RETURNS text LANGUAGE sql STABLE AS $$
  SELECT pg_relation_filepath('weir.registers'::regclass)
$$;

-- Changes whenever writes may have been lost: at a restart, a promotion or a restore.
CREATE OR REPLACE FUNCTION weir.term() RETURNS int8 LANGUAGE sql STABLE AS $$
  SELECT hashtextextended(weir.copy_name(), (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::int8)
$$;

CREATE OR REPLACE FUNCTION weir.job(its_id bytea) RETURNS SETOF weir.jobs LANGUAGE sql STABLE AS $$
  SELECT * FROM weir.jobs WHERE id = its_id ORDER BY generation DESC LIMIT 1
$$;

CREATE OR REPLACE FUNCTION weir.register(its_key bytea)
RETURNS TABLE (place tid, number int8, data bytea) LANGUAGE sql STABLE AS $$
  SELECT ctid, number, data FROM weir.registers WHERE key = its_key ORDER BY generation DESC LIMIT 1
$$;

-- As the column of `lists`.
CREATE OR REPLACE FUNCTION weir.shard_of(list bytea, part int8) RETURNS int8 LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN list < 'j' THEN part ELSE 0 END
$$;

CREATE OR REPLACE FUNCTION weir.floor_of(list bytea, its_shard int8) RETURNS SETOF weir.floors LANGUAGE sql STABLE AS $$
  SELECT * FROM weir.floors WHERE name = list AND shard = its_shard ORDER BY generation DESC, position LIMIT 1
$$;

CREATE OR REPLACE FUNCTION weir.start_of(list bytea, its_shard int8)
RETURNS TABLE (floor int8, stragglers int8[]) LANGUAGE sql STABLE AS $$
  SELECT coalesce(f.position, -9223372036854775807), f.stragglers
  FROM (SELECT) one LEFT JOIN weir.floor_of(list, its_shard) f ON true
$$;

-- The first members of a list that is no index, before a position.
CREATE OR REPLACE FUNCTION weir.front_of(list bytea, before int8, most int8) RETURNS SETOF weir.lists LANGUAGE sql STABLE AS $$
  SELECT front.* FROM weir.start_of(list, 0) start, LATERAL (
    SELECT early.* FROM unnest(start.stragglers) straggler, LATERAL (
      SELECT * FROM weir.lists WHERE name = list AND shard = 0 AND position = straggler ORDER BY member LIMIT most) early
    WHERE straggler < least(start.floor, before)
    UNION ALL (
      SELECT * FROM weir.lists WHERE name = list AND shard = 0 AND position >= start.floor AND position < before
      ORDER BY position, member LIMIT most)
    LIMIT most) front
$$;

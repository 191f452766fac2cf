-- None of these waits for a disk or a standby, since what a crash undoes is done again.

-- Erases a bounded part of what expired after `since`, and says whether that was all.
CREATE OR REPLACE FUNCTION weir.sweep(since int8, now int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
  old_chunks tid[] := ARRAY(
    SELECT ctid FROM weir.chunks WHERE expires > since AND expires <= now LIMIT 64 FOR UPDATE SKIP LOCKED);
  old_documents tid[] := ARRAY(
    SELECT ctid FROM weir.documents WHERE expires > since AND expires <= now LIMIT 1024 FOR UPDATE SKIP LOCKED);
  old_members tid[] := ARRAY(
    SELECT ctid FROM weir.presence WHERE -expires < -since AND -expires >= -now LIMIT 1024 FOR UPDATE SKIP LOCKED);
BEGIN
  IF cardinality(old_chunks || old_documents || old_members) = 0 THEN RETURN true; END IF;
  SET LOCAL synchronous_commit = off;
  DELETE FROM weir.chunks WHERE ctid = ANY (old_chunks);
  DELETE FROM weir.documents WHERE ctid = ANY (old_documents);
  DELETE FROM weir.presence WHERE ctid = ANY (old_members);
  RETURN cardinality(old_chunks) < 64 AND cardinality(old_documents) < 1024 AND cardinality(old_members) < 1024;
END $$;

-- Erases the old rows from `first_xid` on, and gives the id to go on from.
CREATE OR REPLACE FUNCTION weir.sweep_feed(first_xid int8, written_before int8) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
  reached int8;
BEGIN
  SET LOCAL synchronous_commit = off;
  WITH erased AS (
    DELETE FROM weir.feed WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM weir.feed WHERE xid >= first_xid AND written_at < written_before
      ORDER BY xid LIMIT 5000 FOR UPDATE SKIP LOCKED))
    RETURNING xid, term)
  SELECT max(xid) INTO reached FROM erased WHERE term = weir.term();
  RETURN coalesce(reached, (SELECT min(xid) FROM weir.feed WHERE xid >= first_xid AND term = weir.term()), first_xid);
END $$;

-- Waits for the batches under way, and holds back new ones until the transaction ends.
CREATE OR REPLACE FUNCTION weir.pause_batches() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  SET LOCAL synchronous_commit = off;
  SET LOCAL lock_timeout = 100;
  PERFORM pg_advisory_xact_lock(weir.lock_space(), -1);
END $$;

-- Raises each list's floor as far as the last position that is known to have been emptied. An index's stops at its first
-- member, and another list's when it has passed a thousand.
CREATE OR REPLACE FUNCTION weir.raise_floors(names bytea[], shards int8[], emptied int8[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  old weir.floors;
  raised int8;
  passed int8[];
BEGIN
  PERFORM weir.pause_batches();
  FOR i IN 1 .. cardinality(names) LOOP
    SELECT * INTO old FROM weir.floor_of(names[i], shards[i]);
    CONTINUE WHEN emptied[i] <= old.position;
    IF names[i] < 'j' THEN
      passed := '{}';
      raised := (SELECT its_position FROM weir.scan_forwards(names[i], shards[i], -9223372036854775807, '', emptied[i], 1));
    ELSE
      passed := ARRAY(SELECT position FROM weir.front_of(names[i], emptied[i], 1001) ORDER BY position);
      raised := passed[1001];
    END IF;
    raised := coalesce(raised, emptied[i]);
    CONTINUE WHEN raised <= old.position;
    DELETE FROM weir.floors WHERE name = names[i] AND shard = shards[i] AND generation = old.generation;
    INSERT INTO weir.floors VALUES (greatest(weir.clock(), old.generation + 1), raised, shards[i], names[i],
                                    ARRAY(SELECT DISTINCT p FROM unnest(passed) p WHERE p < raised ORDER BY p));
  END LOOP;
END $$;

-- Erases a bounded part of the numbers, floors and empty registers that have lain unused, and says whether that was all.
-- Registers that were due by `since` have been seen to.
CREATE OR REPLACE FUNCTION weir.sweep_unused(since int8, now int8) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
  old_numbers tid[] := ARRAY(SELECT ctid FROM weir.numbers WHERE expires <= now LIMIT 10000 FOR UPDATE SKIP LOCKED);
  keys bytea[] := ARRAY(SELECT key FROM weir.registers WHERE review_at > since AND review_at <= now LIMIT 1000);
  stale_before int8 := now - 86400000000;
  stale bytea[] := ARRAY(SELECT name FROM weir.floors WHERE generation < stale_before LIMIT 1000);
  places tid[];
BEGIN
  SET LOCAL synchronous_commit = off;
  DELETE FROM weir.numbers WHERE ctid = ANY (old_numbers);
  IF cardinality(keys || stale) > 0 THEN
    PERFORM weir.pause_batches();
    DELETE FROM weir.floors WHERE name = ANY (stale) AND generation < stale_before;
    places := ARRAY(SELECT r.place FROM unnest(keys) key, weir.register(key) r);
    DELETE FROM weir.registers WHERE ctid = ANY (places) AND coalesce(review_at <= now, false) AND number = 0 AND data = '';
    UPDATE weir.registers SET review_at = NULL WHERE ctid = ANY (places) AND coalesce(review_at <= now, false);
  END IF;
  RETURN cardinality(old_numbers) < 10000 AND cardinality(keys) < 1000;
END $$;

-- Gives back what it has written and read.
CREATE OR REPLACE FUNCTION weir.probe(its_token int8) RETURNS int8 LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO weir.probes VALUES (its_token);
  DELETE FROM weir.probes WHERE token = its_token RETURNING token INTO its_token;
  RETURN its_token;
END $$;

CREATE OR REPLACE FUNCTION weir.probe_locally(its_token int8) RETURNS TABLE (token int8, format int8)
LANGUAGE plpgsql AS $$ BEGIN
  SET LOCAL synchronous_commit = local;
  RETURN QUERY SELECT weir.probe(its_token), f.version FROM weir.format f;
END $$;

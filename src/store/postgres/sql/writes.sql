-- A batch is one transaction. It takes its locks and looks up what its conditions need; then batch.cpp decides, and
-- the changes are stored together. Rows are found by their `place`, which holds while the locks do.

-- Lock -1 is shared by all batches, so that upkeep can have the store to itself.
CREATE OR REPLACE FUNCTION weir.begin_batch(locks int8[], lock_timeout_ms int8, idle_timeout_ms int8)
RETURNS TABLE (xid int8, term int8, turn int8, format int8) LANGUAGE plpgsql AS $$ BEGIN
  PERFORM set_config('lock_timeout', lock_timeout_ms::text, true),
          set_config('idle_in_transaction_session_timeout', idle_timeout_ms::text, true),
          set_config('synchronous_commit',
                     CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true),
          pg_advisory_xact_lock_shared(weir.lock_space(), -1),
          (SELECT count(pg_advisory_xact_lock(weir.lock_space(), lock::int4)) FROM unnest(locks) lock);
  -- Only now does it take an id, so that a partition's batches have rising ones.
  RETURN QUERY SELECT pg_current_xact_id()::text::int8, weir.term(), nextval('weir.turns'), f.version FROM weir.format f;
END $$;

-- A replica that froze in the middle of sending a batch escapes the idle timeout.
CREATE OR REPLACE FUNCTION weir.end_stalled_batches(timeout_ms int8) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM pg_terminate_backend(a.pid) FROM pg_stat_activity a
  WHERE a.wait_event IN ('ClientRead', 'ClientWrite') AND a.usename = current_user AND a.datname = current_database()
    AND a.xact_start < clock_timestamp() - timeout_ms * interval '1 ms'
    AND a.pid IN (SELECT l.pid FROM pg_locks l
                  WHERE l.locktype = 'advisory' AND l.classid = weir.lock_space()::oid AND l.objsubid = 2 AND l.granted);
END $$;

CREATE OR REPLACE FUNCTION weir.find_jobs(ids bytea[])
RETURNS TABLE (ordinal int8, place tid, user_key bytea, stage int8, lease bytea, numbers bytea, progress bytea,
               progress_version int8) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT wanted.ordinal, hit.*
  FROM unnest(ids) WITH ORDINALITY wanted (id, ordinal), LATERAL (
    SELECT j.ctid, j.user_key, j.stage, j.lease, j.numbers, j.progress, j.progress_version
    FROM weir.jobs j WHERE j.id = wanted.id ORDER BY j.generation DESC LIMIT 1) hit;
END $$;

CREATE OR REPLACE FUNCTION weir.sample_lists(names bytea[], parts int8[], counts int8[])
RETURNS TABLE (ordinal int8, its_position int8, its_member bytea) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT wanted.ordinal, hit.position, hit.member
  FROM unnest(names, parts, counts) WITH ORDINALITY wanted (name, part, count, ordinal),
       weir.start_of(wanted.name, wanted.part) start, LATERAL (
    SELECT * FROM weir.lists l WHERE l.name = wanted.name AND l.shard = wanted.part AND l.position >= start.floor
    ORDER BY l.position DESC LIMIT wanted.count) hit;
END $$;

CREATE OR REPLACE FUNCTION weir.locate_members(names bytea[], positions int8[], members bytea[], parts int8[])
RETURNS TABLE (ordinal int8, place tid) LANGUAGE sql STABLE AS $$
  SELECT wanted.ordinal, hit.ctid
  FROM unnest(names, positions, members, parts) WITH ORDINALITY wanted (name, position, member, part, ordinal), LATERAL (
    SELECT l.ctid FROM weir.lists l
    WHERE (l.name, l.position, l.member) = (wanted.name, wanted.position, wanted.member)
      AND l.shard = weir.shard_of(wanted.name, wanted.part) LIMIT 1) hit
$$;

CREATE OR REPLACE FUNCTION weir.find_members(names bytea[], positions int8[], members bytea[], parts int8[])
RETURNS SETOF int8 LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT ordinal FROM weir.locate_members(names, positions, members, parts);
END $$;

CREATE OR REPLACE FUNCTION weir.add_jobs(ids bytea[], user_keys bytea[], descriptions bytea[], stages int8[],
                                         leases bytea[], states bytea[], numbers bytea[], progresses bytea[],
                                         versions int8[]) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO weir.jobs (generation, writes, id, user_key, description, stage, lease, state, numbers, progress,
                         progress_version)
  SELECT 0, 0, * FROM unnest(ids, user_keys, descriptions, stages, leases, states, numbers, progresses, versions);
END $$;

CREATE OR REPLACE FUNCTION weir.change_jobs(places tid[], stages int8[], leases bytea[], states bytea[],
                                            new_numbers bytea[], progresses bytea[], versions int8[])
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  UPDATE weir.jobs j
  SET writes = j.writes + 1, generation = (j.writes + 1) / 16, stage = n.stage, lease = n.lease,
      state = coalesce(n.state, j.state), numbers = n.numbers, progress = n.progress, progress_version = n.version
  FROM unnest(places, stages, leases, states, new_numbers, progresses, versions)
       n (place, stage, lease, state, numbers, progress, version)
  WHERE j.ctid = n.place;
END $$;

CREATE OR REPLACE FUNCTION weir.put_attachments(jobs bytea[], names bytea[], texts bytea[])
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO weir.attachments SELECT * FROM unnest(jobs, names, texts)
  ON CONFLICT (job, name) DO UPDATE SET text = excluded.text;
END $$;

CREATE OR REPLACE FUNCTION weir.keep_blobs(jobs bytea[], blobs int8[]) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  FOR i IN 1 .. cardinality(jobs) LOOP
    UPDATE weir.chunks SET expires = NULL WHERE job = jobs[i] AND blob = blobs[i];
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION weir.add_entries(user_keys bytea[], jobs bytea[], epochs int8[], lasts int8[], counts int8[],
                                            finals bool[], versions int8[], progresses bytea[], texts bytea[])
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO weir.entries (user_key, job, epoch, last, count, final, progress_version, progress, lines)
  SELECT * FROM unnest(user_keys, jobs, epochs, lasts, counts, finals, versions, progresses, texts);
END $$;

-- Those of the user's own, but for the newest few.
CREATE OR REPLACE FUNCTION weir.trim_entries(its_user bytea, kept int8) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM weir.entries WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM weir.entries WHERE job = its_user ORDER BY last DESC OFFSET kept));
END $$;

-- A new one's generation is the time, which is past that of any that was erased under its key. The time of review
-- seldom changes, so that most updates need no new entry in an index.
CREATE OR REPLACE FUNCTION weir.put_registers(places tid[], keys bytea[], new_numbers int8[], texts bytea[])
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  now int8 := weir.clock();
  review int8 := (now / 300000000 + 2) * 300000000;
BEGIN
  UPDATE weir.registers r
  SET writes = r.writes + 1, generation = r.generation + (r.writes % 16) / 15, number = n.number, data = n.data,
      review_at = review
  FROM unnest(places, new_numbers, texts) n (place, number, data) WHERE r.ctid = n.place;
  IF array_position(places, NULL) IS NOT NULL THEN
    INSERT INTO weir.registers SELECT now, 0, n.number, review, n.key, n.data
    FROM unnest(places, keys, new_numbers, texts) n (place, key, number, data) WHERE n.place IS NULL;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION weir.remove_members(names bytea[], positions int8[], members bytea[], parts int8[])
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM weir.lists WHERE ctid = ANY (ARRAY(SELECT place FROM weir.locate_members(names, positions, members, parts)));
END $$;

-- A floor is lowered by adding a row, so batches in other partitions need not wait for this one.
CREATE OR REPLACE FUNCTION weir.add_members(names bytea[], positions int8[], members bytea[], parts int8[])
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  -- ON CONFLICT searches the index twice for each row, and a member is hardly ever there already.
  BEGIN
    INSERT INTO weir.lists (name, position, member, part) SELECT * FROM unnest(names, positions, members, parts);
  EXCEPTION WHEN unique_violation THEN
    INSERT INTO weir.lists (name, position, member, part) SELECT * FROM unnest(names, positions, members, parts)
    ON CONFLICT DO NOTHING;
  END;
  INSERT INTO weir.floors SELECT f.generation, lowest.position, f.shard, f.name, f.stragglers
  FROM (SELECT n.name, weir.shard_of(n.name, n.part), min(n.position)
        FROM unnest(names, parts, positions) n (name, part, position) GROUP BY 1, 2) lowest (name, shard, position),
       weir.floor_of(lowest.name, lowest.shard) f
  WHERE f.position > lowest.position;
END $$;

-- Erases a bounded part of each job, and gives the numbers of those of which nothing is left. Their last members in
-- the lists go with them; `owners` has the number of the job of each.
CREATE OR REPLACE FUNCTION weir.purge_jobs(ids bytea[], owners int8[], names bytea[], positions int8[], members bytea[],
                                           parts int8[]) RETURNS SETOF int8 LANGUAGE plpgsql AS $$
DECLARE
  done int8[];
BEGIN
  WITH part AS MATERIALIZED (
    SELECT wanted.ordinal,
           ARRAY(SELECT ctid FROM weir.entries WHERE job = wanted.id ORDER BY last LIMIT 256) AS entries,
           ARRAY(SELECT ctid FROM weir.attachments WHERE job = wanted.id LIMIT 256) AS attachments,
           ARRAY(SELECT ctid FROM weir.chunks WHERE job = wanted.id LIMIT 32) AS chunks
    FROM unnest(ids) WITH ORDINALITY wanted (id, ordinal)),
  entries AS (DELETE FROM weir.entries WHERE ctid = ANY (ARRAY(SELECT unnest(entries) FROM part))),
  attachments AS (DELETE FROM weir.attachments WHERE ctid = ANY (ARRAY(SELECT unnest(attachments) FROM part))),
  chunks AS (DELETE FROM weir.chunks WHERE ctid = ANY (ARRAY(SELECT unnest(chunks) FROM part)))
  SELECT array_agg(ordinal) INTO done FROM part
  WHERE cardinality(entries) < 256 AND cardinality(attachments) < 256 AND cardinality(chunks) < 32;

  DELETE FROM weir.jobs WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM weir.jobs WHERE id = ids[ordinal] ORDER BY generation DESC LIMIT 1) FROM unnest(done) ordinal));
  DELETE FROM weir.lists WHERE ctid = ANY (ARRAY(
    SELECT place FROM weir.locate_members(names, positions, members, parts) WHERE owners[ordinal] = ANY (done)));
  RETURN QUERY SELECT unnest(done);
END $$;

CREATE OR REPLACE FUNCTION weir.put_chunk(its_job bytea, its_blob int8, its_position int8, its_bytes bytea, its_end int8)
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO weir.chunks AS c VALUES (its_blob, its_position, its_end, its_job, its_bytes)
  ON CONFLICT (job, blob, position) DO UPDATE
  SET bytes = its_bytes, expires = CASE WHEN c.expires IS NOT NULL THEN its_end END;
END $$;

CREATE OR REPLACE FUNCTION weir.put_document(its_collection bytea, its_key bytea, its_value bytea, its_end int8,
                                             may_replace bool) RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO weir.documents VALUES (its_end, its_collection, sha256(its_key), its_key, its_value)
  ON CONFLICT (collection, digest) DO UPDATE SET value = its_value, expires = its_end WHERE may_replace;
  RETURN FOUND;
END $$;

CREATE OR REPLACE FUNCTION weir.erase_document(its_collection bytea, its_key bytea)
RETURNS bool LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM weir.documents WHERE collection = its_collection AND digest = sha256(its_key);
  RETURN FOUND;
END $$;

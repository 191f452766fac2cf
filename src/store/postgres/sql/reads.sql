-- Functions that take arrays give each row the number of its element, from 1.

CREATE OR REPLACE FUNCTION weir.load_jobs(ids bytea[])
RETURNS TABLE (ordinal int8, description bytea, state bytea, numbers bytea, progress bytea, progress_version int8)
LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT wanted.ordinal, j.description, j.state, j.numbers, j.progress, j.progress_version
  FROM unnest(ids) WITH ORDINALITY wanted (id, ordinal), weir.job(wanted.id) j;
END $$;

CREATE OR REPLACE FUNCTION weir.find_attachments(its_job bytea, names bytea[])
RETURNS TABLE (name bytea, text bytea) LANGUAGE plpgsql STABLE AS $$ BEGIN
  IF cardinality(names) = 0 THEN
    RETURN QUERY SELECT a.name, a.text FROM weir.attachments a WHERE a.job = its_job;
  ELSE
    RETURN QUERY SELECT hit.name, hit.text FROM unnest(names) wanted (name),
      LATERAL (SELECT * FROM weir.attachments a WHERE a.job = its_job AND a.name = wanted.name LIMIT 1) hit;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION weir.find_registers(keys bytea[])
RETURNS TABLE (ordinal int8, place tid, number int8, data bytea) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT wanted.ordinal, r.place, r.number, r.data
  FROM unnest(keys) WITH ORDINALITY wanted (key, ordinal), weir.register(wanted.key) r;
END $$;

-- Logs::read(). By their `kind`, its rows are the log's register (in `lines`), a job's stage (in `count`) and
-- progress, an entry, and a sign that there are more entries.
CREATE OR REPLACE FUNCTION weir.read_log(its_user bytea, log_key bytea, progress_list bytea, only_job bytea,
                                         after_seq int8, max_bytes int8)
RETURNS TABLE (kind int8, job bytea, epoch int8, last int8, count int8, final bool, progress_version int8,
               progress bytea, lines bytea) LANGUAGE plpgsql STABLE AS $$
DECLARE
  unread refcursor;
  bytes int8;
BEGIN
  kind := 0;
  SELECT r.data INTO lines FROM weir.register(log_key) r;
  IF FOUND THEN RETURN NEXT; END IF;
  kind := 1;
  lines := NULL;
  IF only_job IS NULL THEN
    FOR job, count, progress_version, progress IN
      SELECT j.id, j.stage, j.progress_version, j.progress
      FROM weir.front_of(progress_list, 9223372036854775807, NULL) m, weir.job(m.member) j
    LOOP
      RETURN NEXT;
    END LOOP;
  ELSE
    SELECT j.id, j.stage, j.progress_version, j.progress INTO job, count, progress_version, progress
    FROM weir.job(only_job) j WHERE j.user_key = its_user AND j.stage < 2;
    IF NOT FOUND THEN RETURN; END IF;
    RETURN NEXT;
  END IF;
  IF after_seq IS NULL THEN RETURN; END IF;

  IF only_job IS NULL THEN
    OPEN unread NO SCROLL FOR SELECT 2, e.job, e.epoch, e.last, e.count, e.final, e.progress_version, e.progress, e.lines
    FROM weir.entries e WHERE e.user_key = its_user AND e.last > after_seq ORDER BY e.last;
  ELSE
    OPEN unread NO SCROLL FOR SELECT 2, e.job, e.epoch, e.last, e.count, e.final, e.progress_version, e.progress, e.lines
    FROM weir.entries e WHERE e.job = only_job AND e.last > after_seq ORDER BY e.last;
  END IF;
  LOOP
    FETCH unread INTO kind, job, epoch, last, count, final, progress_version, progress, lines;
    EXIT WHEN NOT FOUND;
    IF bytes + length(lines) > max_bytes THEN
      kind := 3;
      lines := NULL;
    END IF;
    RETURN NEXT;
    EXIT WHEN kind = 3;
    bytes := coalesce(bytes, 0) + length(lines);
  END LOOP;
  CLOSE unread;
END $$;

-- From a place, which is included, up to a position.
CREATE OR REPLACE FUNCTION weir.scan_forwards(list bytea, only_part int8, from_position int8, from_member bytea,
                                              until int8, most int8)
RETURNS TABLE (its_position int8, its_member bytea) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT hit.*
  FROM generate_series(coalesce(only_part, 0), coalesce(only_part, 31)) each_part, weir.start_of(list, each_part) start,
       LATERAL (
    SELECT l.position, l.member FROM weir.lists l
    WHERE l.name = list AND l.shard = each_part AND l.position <= until
      AND (l.position, l.member) >= (greatest(start.floor, from_position),
                                     CASE WHEN start.floor > from_position THEN '' ELSE from_member END)
    ORDER BY l.position, l.member LIMIT most) hit
  ORDER BY hit.position, hit.member LIMIT most;
END $$;

-- From a place, which is left out.
CREATE OR REPLACE FUNCTION weir.scan_backwards(list bytea, only_part int8, from_position int8, from_member bytea,
                                               most int8)
RETURNS TABLE (its_position int8, its_member bytea) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT hit.*
  FROM generate_series(coalesce(only_part, 0), coalesce(only_part, 31)) each_part, weir.start_of(list, each_part) start,
       LATERAL (
    SELECT l.position, l.member FROM weir.lists l
    WHERE l.name = list AND l.shard = each_part AND (l.position, l.member) < (from_position, from_member)
      AND l.position >= start.floor
    ORDER BY l.position DESC, l.member DESC LIMIT most) hit
  ORDER BY hit.position DESC, hit.member DESC LIMIT most;
END $$;

CREATE OR REPLACE FUNCTION weir.first_list_from(list bytea) RETURNS bytea LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN (SELECT l.name FROM weir.lists l WHERE l.name >= list ORDER BY l.name LIMIT 1);
END $$;

-- The first members of each of these lists of the queue, and of the groups among those, as far as they are likely
-- to be needed. A group comes with its counter, and with how many of its own members were asked for.
CREATE OR REPLACE FUNCTION weir.list_queue(paths bytea[], counts int8[])
RETURNS TABLE (list bytea, its_position int8, its_member bytea, counter int8, asked int8)
LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY WITH RECURSIVE tree (list, position, member, part, own_list, asked) AS (
    SELECT NULL::bytea, NULL::int8, NULL::bytea, NULL::int8, root.* FROM unnest(paths, counts) root
    UNION ALL
    SELECT page.name, page.position, page.member, page.part,
           CASE WHEN page.member < 'j' THEN page.name || '\x1e'::bytea || substr(page.member, 2) END,
           tree.asked - page.size + 1
    FROM tree, LATERAL (
      SELECT *, count(*) OVER () AS size FROM weir.front_of(tree.own_list, 9223372036854775807, tree.asked)) page
    WHERE tree.own_list IS NOT NULL)
  SELECT tree.list, tree.position, tree.member,
         CASE WHEN tree.own_list IS NOT NULL THEN (
           SELECT r.number FROM weir.register(set_byte('c-', 1, tree.part::int4) || substr(tree.member, 2)) r) END,
         tree.asked
  FROM tree WHERE tree.list IS NOT NULL;
END $$;

CREATE OR REPLACE FUNCTION weir.find_chunk(its_job bytea, its_blob int8, its_position int8) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN (SELECT c.bytes FROM weir.chunks c WHERE c.job = its_job AND c.blob = its_blob AND c.position = its_position);
END $$;

-- The caller checks its time, so that callers who ask together can share one statement.
CREATE OR REPLACE FUNCTION weir.find_document(its_collection bytea, its_key bytea, OUT value bytea, OUT expires int8)
LANGUAGE plpgsql STABLE AS $$ BEGIN
  SELECT d.value, d.expires INTO value, expires FROM weir.documents d
  WHERE d.collection = its_collection AND d.digest = sha256(its_key);
END $$;

-- Their time is checked apart, so that the index of times is never chosen.
CREATE OR REPLACE FUNCTION weir.list_documents(its_collection bytea, now int8)
RETURNS TABLE (key bytea, value bytea, expires int8) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT d.key, d.value, d.expires FROM weir.documents d
  WHERE d.collection = its_collection AND coalesce(d.expires > now, true) ORDER BY d.key;
END $$;

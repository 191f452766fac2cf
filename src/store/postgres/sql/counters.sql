-- These write only to unlogged tables, so they need no batch and wait for no disk.

-- Counters::adjust(), for names that come sorted, so that no two callers wait for each other.
CREATE OR REPLACE FUNCTION weir.adjust_numbers(names bytea[], required_least int8[], required_most int8[],
                                               forced_least int8[], forced_most int8[], added int8[], ends int8[])
RETURNS SETOF int8 LANGUAGE plpgsql AS $$
DECLARE
  place tid;
  was int8;
  becomes int8;
BEGIN
  FOR i IN 1 .. cardinality(names) LOOP
    PERFORM pg_advisory_xact_lock(hashtextextended(encode(names[i], 'hex'), weir.lock_space()));
    SELECT ctid, value INTO place, was FROM weir.numbers WHERE name = names[i] ORDER BY generation DESC LIMIT 1;
    was := coalesce(was, 0);
    RETURN NEXT was;
    becomes := least(greatest(was, forced_least[i]), forced_most[i]) + added[i];
    CONTINUE WHEN was NOT BETWEEN required_least[i] AND required_most[i] OR becomes = was;
    UPDATE weir.numbers
    SET writes = writes + 1, generation = generation + (writes % 16) / 15, value = becomes, expires = ends[i]
    WHERE ctid = place;
    IF NOT FOUND THEN INSERT INTO weir.numbers VALUES (weir.clock(), 0, becomes, ends[i], names[i]); END IF;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION weir.post_presence(its_set bytea, its_key bytea, its_value bytea, its_end int8, now int8)
RETURNS TABLE (key bytea, value bytea, expires int8) LANGUAGE plpgsql AS $$ BEGIN
  IF its_key IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(hashtextextended(encode(its_set, 'hex'), weir.lock_space()));  -- Each writer sees all before it.
    DELETE FROM weir.presence p WHERE p.collection = its_set AND p.expires > now AND p.key = its_key;
    IF its_value <> '' THEN INSERT INTO weir.presence VALUES (its_end, its_set, its_key, its_value); END IF;
  END IF;
  -- By a clock that is behind, a member may still have the value that it has replaced.
  RETURN QUERY SELECT DISTINCT ON (p.key) p.key, p.value, p.expires FROM weir.presence p
  WHERE p.collection = its_set AND p.expires > now ORDER BY p.key, p.expires DESC;
END $$;

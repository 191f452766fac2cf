CREATE OR REPLACE FUNCTION weir.add_to_feed(its_xid int8, its_term int8, its_buckets int8[], its_hints bytea[])
RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO weir.feed VALUES (its_xid, its_term, weir.clock(), its_buckets, its_hints);
END $$;

-- The first row has the term and the snapshot of this reading. The others are the batches that an earlier snapshot
-- did not see, with their hints of the wanted buckets, or none if the reader wrote them. A last row without an id
-- says that there were too many.
CREATE OR REPLACE FUNCTION weir.read_feed(first_unseen int8, also_unseen int8[], own int8[], wanted bytea, max_bytes int8)
RETURNS TABLE (xid int8, hints bytea) LANGUAGE plpgsql STABLE AS $$
DECLARE
  this_term int8 := weir.term();
BEGIN
  xid := this_term;
  hints := pg_current_snapshot()::text::bytea;
  RETURN NEXT;
  FOR xid, hints IN
    SELECT f.xid, CASE WHEN f.xid = ANY (own) THEN '' ELSE (
      SELECT string_agg(h.hint, '') FROM unnest(f.buckets, f.hints) h (bucket, hint) WHERE get_bit(wanted, h.bucket) = 1) END
    FROM (SELECT * FROM weir.feed a WHERE a.xid = ANY (also_unseen)
          UNION ALL SELECT * FROM weir.feed b WHERE b.xid >= first_unseen) f
    WHERE f.term = this_term ORDER BY f.xid
  LOOP
    CONTINUE WHEN hints IS NULL;
    max_bytes := max_bytes - length(hints);
    IF max_bytes < 0 THEN xid := NULL; END IF;
    RETURN NEXT;
    EXIT WHEN xid IS NULL;
  END LOOP;
END $$;

-- It has a transaction of its own, since NOTIFY holds a lock of the whole server while it commits.
CREATE OR REPLACE FUNCTION weir.notify(sender int8) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM pg_notify('weir.feed', sender::text);
END $$;

CREATE OR REPLACE FUNCTION weir.listen() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE format('LISTEN %I', 'weir.feed');
END $$;

-- The UTF-8 of a name in which a backspace stands for each `\u`, as weir.submit() leaves it.
CREATE OR REPLACE FUNCTION weir.unescape(name text) RETURNS bytea LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  pieces text[] := string_to_array(name, chr(8));
  bytes bytea := convert_to(coalesce(pieces[1], ''), 'UTF8');
  code int4;
  high int4;
  more int4;
BEGIN
  FOR i IN 2 .. least(coalesce(cardinality(pieces), 0), 257) LOOP
    code := ('x' || lpad(left(pieces[i], 4), 8, '0'))::bit(32)::int4;
    IF code BETWEEN 55296 AND 56319 THEN
      high := code;
      CONTINUE;
    END IF;
    IF code BETWEEN 56320 AND 57343 THEN code := 65536 + (high - 55296) * 1024 + code - 56320; END IF;
    more := (code > 127)::int4 + (code > 2047)::int4 + (code > 65535)::int4;
    bytes := bytes || set_byte('-', 0, coalesce((ARRAY[0, 192, 224, 240])[more + 1] | (code >> 6 * more), 0));
    FOR place IN REVERSE coalesce(more, 0) - 1 .. 0 LOOP
      bytes := bytes || set_byte('-', 0, 128 | ((code >> 6 * place) & 63));
    END LOOP;
    bytes := bytes || convert_to(substr(pieces[i], 5), 'UTF8');
  END LOOP;
  RETURN bytes;
END $$;

-- As partition_of() in rules/user.cpp: the low bits of the CRC-32 of the owner.
CREATE OR REPLACE FUNCTION weir.partition_of(tenant text, name text) RETURNS int8 LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  owner bytea := weir.unescape(CASE WHEN tenant <> '' THEN tenant ELSE chr(31) || coalesce(name, '') END);
  crc int8 := 4294967295;
BEGIN
  FOR i IN 0 .. least(length(owner), 257) - 1 LOOP
    crc := crc # get_byte(owner, i);
    FOR step IN 1 .. 8 LOOP
      crc := (crc >> 1) # (3988292384 * (crc & 1));
    END LOOP;
  END LOOP;
  RETURN ~crc & 31;
END $$;

-- Leaves a submit's body for the replicas, which see it once the caller commits, and judge it as they would any other.
-- It looks into the body only because a job's id names its owner's partition.
CREATE OR REPLACE FUNCTION weir.submit(body text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  fields json;
  part int8;
  id text;
BEGIN
  IF body IS NULL THEN RAISE null_value_not_allowed USING MESSAGE = 'the body of a submit must not be null'; END IF;
  BEGIN
    -- PostgreSQL refuses a text with any \u that its encoding lacks, and \u0000 in all of them.
    fields := replace(replace(regexp_replace(body, '^\uFEFF', ''), '\\', '\u005c'), '\u', '\b');
    part := weir.partition_of(fields ->> 'tenant', fields ->> 'user');
  EXCEPTION WHEN data_exception OR statement_too_complex THEN
    part := weir.partition_of(NULL, NULL);
  END;
  id := 'job_' || to_char(part, 'FM00') || left(translate(
    encode(sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 'base64'), '+/=', '') || repeat('0', 20), 20);
  INSERT INTO weir.submissions (xid, submitted_at, id, body)
  VALUES (pg_current_xact_id()::text::int8, weir.clock(), convert_to(id, 'UTF8'), convert_to(body, 'UTF8'));
  RETURN id;
END $$;

-- The first row has the term and the snapshot of this reading. The others are the oldest submissions that an earlier
-- snapshot did not see. Of a body that is too large to be taken, only the start is given.
CREATE OR REPLACE FUNCTION weir.list_submissions(its_term int8, first_unseen int8, also_unseen int8[], most int8,
                                                 max_body_bytes int8, max_bytes int8)
RETURNS TABLE (id bytea, submitted_at int8, body bytea) LANGUAGE plpgsql STABLE AS $$ BEGIN
  submitted_at := weir.term();
  body := pg_current_snapshot()::text::bytea;
  RETURN NEXT;
  IF its_term <> submitted_at THEN
    first_unseen := 0;
    also_unseen := '{}';
  END IF;
  FOR id, submitted_at, body IN
    SELECT s.id, s.submitted_at, s.body FROM (
      SELECT late.* FROM unnest(also_unseen) unseen, LATERAL (
        SELECT * FROM weir.submissions a WHERE a.xid = unseen ORDER BY a.number LIMIT most) late
      UNION ALL (SELECT * FROM weir.submissions b WHERE b.xid >= first_unseen ORDER BY b.xid, b.number LIMIT most)) s
    ORDER BY s.xid, s.number LIMIT most
  LOOP
    body := substr(body, 1, max_body_bytes::int4 + 1);
    RETURN NEXT;
    max_bytes := max_bytes - length(body);
    EXIT WHEN max_bytes <= 0;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION weir.find_submission(its_id bytea, max_body_bytes int8)
RETURNS TABLE (id bytea, submitted_at int8, body bytea) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT s.id, s.submitted_at, substr(s.body, 1, max_body_bytes::int4 + 1)
  FROM weir.submissions s WHERE s.id = its_id;
END $$;

CREATE OR REPLACE FUNCTION weir.find_submissions(ids bytea[])
RETURNS TABLE (ordinal int8, place tid) LANGUAGE plpgsql STABLE AS $$ BEGIN
  RETURN QUERY SELECT wanted.ordinal, hit.ctid FROM unnest(ids) WITH ORDINALITY wanted (id, ordinal),
    LATERAL (SELECT s.ctid FROM weir.submissions s WHERE s.id = wanted.id LIMIT 1) hit;
END $$;

CREATE OR REPLACE FUNCTION weir.erase_submissions(places tid[]) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  DELETE FROM weir.submissions WHERE ctid = ANY (places);
END $$;

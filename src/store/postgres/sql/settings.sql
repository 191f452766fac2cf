-- Runs after the functions are made. Their plans are made once, often while the tables are empty, so they are held to
-- the only kind that suits a table of any size: lookups by index.
DO $$
DECLARE
  routine regprocedure;
BEGIN
  FOR routine IN
    SELECT p.oid FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
    WHERE p.pronamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'weir.format'::regclass)
      AND p.proowner = (SELECT relowner FROM pg_class WHERE oid = 'weir.format'::regclass) AND l.lanname = 'plpgsql'
  LOOP
    EXECUTE format('ALTER FUNCTION %s SET plan_cache_mode = force_generic_plan SET jit = off SET enable_seqscan = off '
      'SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off '
      'SET max_parallel_workers_per_gather = 0 SET standard_conforming_strings = on', routine);
    -- A session that Weir has given up on would otherwise wait for ever, and keep its place among the connections.
    IF routine::text !~ '[.](begin_batch|submit)[(]' THEN
      EXECUTE format('ALTER FUNCTION %s SET lock_timeout = 1000', routine);
    END IF;
    EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', routine);
  END LOOP;
END $$;

-- Outlasts a restart, but not a promotion or a restore.
CREATE OR REPLACE FUNCTION weir.lineage() RETURNS text LANGUAGE sql AS $$
  SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8) || ' ' || weir.copy_name()
$$;

-- A row for the primary, and then one for each standby with only `flushed`, which is null if this role may not see it.
-- A slot's position is open to all. Backups and logical subscribers cannot be promoted, and so are left out.
CREATE OR REPLACE FUNCTION weir.survey_standbys()
RETURNS TABLE (flushed int8, term int8, now int8, is_synchronous bool, expected int8, senders int8)
LANGUAGE plpgsql AS $$ BEGIN
  senders := (SELECT count(*) FROM pg_stat_get_wal_senders());
  RETURN QUERY SELECT (pg_current_wal_flush_lsn() - '0/0')::int8, weir.term(), weir.clock(),
                      current_setting('synchronous_standby_names') <> '',
                      (SELECT s.count FROM weir.standbys s WHERE s.lineage = weir.lineage()), senders;
  IF senders = 0 THEN RETURN; END IF;
  FOR flushed IN
    SELECT coalesce(r.flush_lsn, s.restart_lsn) - '0/0'
    FROM pg_stat_replication r LEFT JOIN pg_replication_slots s ON s.active_pid = r.pid
    WHERE (SELECT a.datid IS NULL FROM pg_stat_get_activity(r.pid) a)
      AND r.application_name !~ '^(pg_basebackup|pg_receivewal|barman_)'
      AND (r.state IS NULL OR r.state IN ('catchup', 'streaming') AND r.replay_lsn IS NOT NULL)
      AND (r.state IS NOT NULL OR s.restart_lsn IS NOT NULL
           OR s.slot_name IS NULL AND NOT pg_has_role('pg_read_all_stats', 'usage'))
  LOOP
    RETURN NEXT;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION weir.expect_standbys(its_term int8, its_count int8) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  SET LOCAL synchronous_commit = local;
  INSERT INTO weir.standbys SELECT weir.lineage(), its_count WHERE its_term = weir.term()
  ON CONFLICT (lineage) DO UPDATE SET count = its_count;
END $$;

// A PostgreSQL that answers, but cannot do what is asked.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  assert,
  assertProblem,
  assertStatus,
  dataOf,
  log,
  Process,
  range,
  startPostgres,
  startReplicas,
  test,
  unlimited,
  untilReady,
} from "../support/index.mjs";
import { connect, post, types, untilRefused, untilSubmitted } from "./support.mjs";

test("commits are synchronous whatever the server's default", async (t) => {
  // Its own process would write the others only after ten seconds.
  const postgres = await startPostgres(t, {
    synchronous_commit: "off",
    wal_writer_delay: "10s",
    wal_writer_flush_after: "1GB",
  });
  const [weir] = await startReplicas(t, postgres, 1, { types });
  const attempt = await weir.begin("demo");
  const reader = await weir.watch(attempt.id);
  for (const line of range(1, 5)) await attempt.report(log(line));
  await postgres.restart("SIGKILL");

  await untilSubmitted(weir);
  await attempt.complete();
  assert.deepEqual(dataOf(await weir.events(attempt.id), "job.log"), range(1, 5));
  assert.ok((await reader.end()).every(({ type }) => type !== "system.gap"));
});

test("a read-only server gives 503 with the cause, and Weir recovers by itself", async (t) => {
  const postgres = await startPostgres(t);
  const [weir] = await startReplicas(t, postgres, 1, { types });
  const attempt = await weir.begin("demo");
  await postgres.configure({ default_transaction_read_only: "on" });
  assert.equal((await untilRefused(weir, /read-only/)).code, "store_unavailable");
  assert.equal((await weir.job(attempt.id)).status, "running");

  await postgres.configure({ default_transaction_read_only: "off" });
  await untilSubmitted(weir);
  await attempt.complete();
});

test("too many connections give 503 with the cause, and one is enough to go on", async (t) => {
  const postgres = await startPostgres(t);
  const [weir] = await startReplicas(t, postgres, 1, { types, settings: unlimited });
  const limitTo = (count) =>
    postgres.sql(`ALTER ROLE weir CONNECTION LIMIT ${count};
      SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'weir'`);
  await limitTo(0);
  assert.equal((await untilRefused(weir, /too many connections/)).code, "store_unavailable");

  await limitTo(1);
  await untilSubmitted(weir);
  const replies = await Promise.all(range(1, 50).map((n) => post(weir, { user: `user${n}` })));
  for (const reply of replies) assertStatus(reply, 201);
});

/** A small file system in a mount namespace of its own, which the server's user can reach through /proc. */
async function smallDisk(t, postgres) {
  const folder = join(postgres.folder, "disk");
  mkdirSync(folder);
  const isRoot = process.getuid() === 0;
  const owner = isRoot ? 65_534 : process.getuid();
  const asOwner = isRoot ? `--reuid=${owner} --regid=${owner} --clear-groups` : "--ambient-caps=-all";
  const script = `mount -t tmpfs -o size=24m,uid=${owner} tmpfs "$1" && exec setpriv ${asOwner} sh -c 'echo mounted; exec cat'`;
  const namespaces = isRoot ? ["--mount"] : ["--mount", "--map-current-user", "--keep-caps"];
  const holder = new Process(t, "unshare", [...namespaces, "sh", "-c", script, "sh", folder]);
  await holder.printed(/mounted/);
  return `/proc/${holder.pid}/root${folder}`;
}

test("a full disk gives store_full, reads go on, and Weir recovers when there is room", async (t) => {
  const postgres = await startPostgres(t);
  const disk = await smallDisk(t, postgres);
  await postgres.sql(`CREATE TABLESPACE small LOCATION '${disk}'`);
  await postgres.sql("ALTER DATABASE weir SET TABLESPACE small", "postgres");
  const [weir] = await startReplicas(t, postgres, 1, { types, settings: unlimited });
  const attempt = await weir.begin("demo");
  await attempt.report(log("before"));

  assert.throws(() => writeFileSync(join(disk, "ballast"), Buffer.alloc(24 << 20)), { code: "ENOSPC" });
  assertProblem(await post(weir, { input: "x".repeat(100_000) }), 503, "store_full", /disk is full/);
  assert.deepEqual(dataOf(await weir.events(attempt.id), "job.log"), ["before"]);
  await untilReady(weir);

  rmSync(join(disk, "ballast"));
  assertStatus(await post(weir, { input: "x".repeat(100_000) }), 201);
  await attempt.complete();
});

test("a lock that another client keeps gives 503, and leaves no session waiting for it", async (t) => {
  const postgres = await startPostgres(t);
  const [weir] = await startReplicas(t, postgres, 1, { types, settings: { "store.timeout": "2s" } });
  const app = connect(t, postgres.url);
  await app("BEGIN; LOCK weir.jobs, weir.documents, weir.lists");
  const sessions = async () =>
    Number(await postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'weir'"));
  for (const end = Date.now() + 6000; Date.now() < end;) {
    assertProblem(await post(weir), 503, "store_unavailable", /lock|connection/);
    assert.ok((await sessions()) <= 7);
  }
  await app("COMMIT");
  await untilSubmitted(weir);
});

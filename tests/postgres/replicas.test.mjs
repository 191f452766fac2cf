// Several replicas on one PostgreSQL, directly and through PgBouncer.
import {
  assert,
  assertProblem,
  dataOf,
  eventually,
  log,
  range,
  startPgBouncer,
  startPostgresDatabase,
  startReplicas,
  test,
  unlimited,
} from "../support/index.mjs";
import { connect, submitSql, types } from "./support.mjs";

const listeners = (database) =>
  database.sql(
    `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE '%.listen()'`,
  );

/** Workers on every replica write to one user's log at once, and a reader on each must get all of it in one order. */
async function assertOneOrder(replicas) {
  const readers = await Promise.all(replicas.map((replica) => replica.watchUser("ann")));
  const lines = range(1, 40);
  const workers = [...replicas, ...replicas].map(async (replica, worker) => {
    const attempt = await replica.begin("demo", { user: "ann" });
    for (const line of lines) await attempt.report(log(`${worker}:${line}`));
  });
  await Promise.all(workers);
  const seen = [];
  for (const reader of readers) {
    await reader.until(() => dataOf(reader.events, "job.log").length >= workers.length * lines.length);
    seen.push(reader.events.filter(({ id, type }) => id && type.startsWith("job.")));
  }
  const numbers = seen[0].map(({ id }) => Number(id.split(".")[1]));
  assert.deepEqual(numbers, range(numbers[0], numbers.at(-1)));
  for (const events of seen) assert.deepEqual(events, seen[0]);
}

test("a reader skips nothing while replicas commit to one log at once, by notifications alone", async (t) => {
  const database = await startPostgresDatabase(t);
  const settings = { ...unlimited, "store.poll_interval": "1h" };
  const replicas = await startReplicas(t, database, 3, { types, settings });
  await eventually(async () => (await listeners(database)) === "3");
  await assertOneOrder(replicas);
});

test("behind PgBouncer in transaction mode replicas poll, and leave no LISTEN in its pool", async (t) => {
  const database = await startPostgresDatabase(t);
  const pooler = await startPgBouncer(t, database, { default_pool_size: 3 });
  const replicas = await startReplicas(t, pooler, 2, { types, settings: unlimited });
  await assertOneOrder(replicas);
  await replicas[0].process.printed(/a pooler answers.*store\.listen_url/);

  const app = connect(t, pooler.url);
  const claim = replicas[1].claim(["demo"]);
  const id = await app(`BEGIN; ${submitSql({ type: "demo", user: "bob" })}; COMMIT`);
  assert.equal((await claim).id, id);
  const sessions = range(1, 3).map(() => connect(t, pooler.url));
  const state = "BEGIN; SELECT count(*) FROM pg_listening_channels(); SHOW lock_timeout; SHOW enable_seqscan";
  for (const session of sessions) assert.equal(await session(state), "0\n0\non");
});

test("behind PgBouncer, store.listen_url brings the notifications back", async (t) => {
  const database = await startPostgresDatabase(t);
  const settings = { ...unlimited, "store.listen_url": database.url, "store.poll_interval": "1h" };
  const replicas = await startReplicas(t, await startPgBouncer(t, database), 2, { types, settings });
  await eventually(async () => (await listeners(database)) === "2");
  await assertOneOrder(replicas);
});

test("a replica that freezes while it holds a partition delays the others only briefly", async (t) => {
  const database = await startPostgresDatabase(t);
  const [frozen, other] = await startReplicas(t, database, 2, { types, settings: { "store.timeout": "4s" } });
  const app = connect(t, database.url);
  // Only a batch uses the sequence, and only once it holds its partitions.
  await app("BEGIN; ALTER SEQUENCE weir.turns CACHE 1");
  const lost = frozen.post("/v1/jobs", { type: "demo", user: "ann" });
  const blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'weir.turns'::regclass";
  await eventually(async () => (await app(blocked)) === "1");
  frozen.process.signal("SIGSTOP");
  await app("COMMIT");

  const { id } = await other.submit("demo", { user: "ann" });
  frozen.process.signal("SIGCONT");
  assertProblem(await lost, 503, "store_unavailable");
  assert.deepEqual(
    (await frozen.jobs()).map((job) => job.id),
    [id],
  );
});

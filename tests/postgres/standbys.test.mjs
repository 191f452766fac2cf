// What is acknowledged when PostgreSQL has standbys, and what readers see when it has lost writes.
import {
  assert,
  assertProblem,
  assertStatus,
  dataOf,
  eventually,
  log,
  primaryAmong,
  range,
  startPostgres,
  startReplicas,
  startStandby,
  test,
  typesOf,
  unlimited,
} from "../support/index.mjs";
import { post, refusal, types, untilRefused, untilSubmitted } from "./support.mjs";

const letSee = (postgres) => postgres.sql("GRANT pg_read_all_stats TO weir");
const untilCounted = (weir, count = 1) =>
  weir.process.printed(new RegExp(`now needs ${count} of its standbys`));

for (const [way, slot] of [
  ["pg_read_all_stats", false],
  ["a slot", true],
]) {
  test(`an asynchronous standby, seen through ${way}, has all that was acknowledged`, async (t) => {
    const primary = await startPostgres(t);
    if (!slot) await letSee(primary);
    const standby = await startStandby(t, primary, { slot });
    const settings = { ...unlimited, "store.wait_timeout": "2s" };
    const [weir] = await startReplicas(t, { url: primaryAmong(standby, primary) }, 1, { types, settings });
    await untilCounted(weir);
    const attempt = await weir.begin("demo");
    for (const line of range(1, 20)) await attempt.report(log(line));

    standby.freeze();
    const repeat = () => post(weir, { idempotency_key: "k" });
    assertProblem(await repeat(), 503, "store_unavailable", /lost a standby/);
    assertProblem(await repeat(), 503, "store_unavailable", /lost a standby/);
    assertProblem(await post(weir, { ref: "refused" }), 503, "store_unavailable");
    assert.deepEqual(await weir.jobs({ ref: "refused" }), []);
    assertStatus(await weir.get("/readyz"), 200);

    await primary.crash();
    standby.thaw();
    await standby.promote();
    await untilSubmitted(weir);
    assert.deepEqual(dataOf(await weir.events(attempt.id), "job.log"), range(1, 20));
    await attempt.complete();
  });
}

test("the last standby is waited for across restarts, until it is back or a setting gives it up", async (t) => {
  const primary = await startPostgres(t);
  await letSee(primary);
  const [weir] = await startReplicas(t, primary, 1, { types, settings: unlimited });
  const standby = await startStandby(t, primary);
  await untilCounted(weir);

  await standby.stop();
  await primary.restart();
  await weir.restart();
  await untilRefused(weir, /0 of 1 in step.*store\.wait_replicas = 0/);
  await standby.start();
  await untilSubmitted(weir);

  await standby.stop();
  await weir.restart({ settings: { "store.wait_replicas": 0 } });
  await untilSubmitted(weir);
  await weir.restart({ settings: { "store.wait_replicas": "auto" } });
  assertStatus(await post(weir), 201);
});

test("a standby that Weir cannot see stops the start, and says what to grant", async (t) => {
  const primary = await startPostgres(t);
  await startStandby(t, primary);
  assert.match(await refusal(t, { store: primary.url }), /grant the role pg_read_all_stats/);
});

test("without its synchronous standby the primary serves reads, and acknowledges no write", async (t) => {
  const primary = await startPostgres(t);
  const standby = await startStandby(t, primary, { synchronous: true });
  const [weir] = await startReplicas(t, primary, 1, { types, settings: unlimited });
  const job = await weir.submit("demo");

  standby.freeze();
  const cancelled = post(weir);
  const cancel = "SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
  const canceller = setInterval(() => primary.sql(cancel).catch(() => {}), 200);
  try {
    assertProblem(await cancelled, 503, "store_unavailable", /synchronous replication/);
  } finally {
    clearInterval(canceller);
  }

  await standby.crash();
  await untilRefused(weir, /no standby is connected/);
  assert.equal((await weir.job(job.id)).status, "pending");
  assertStatus(await weir.get("/readyz"), 200);
  await standby.start();
  await untilSubmitted(weir);
});

test("after a failover that lost writes, readers get system.gap and no id names two events", async (t) => {
  const primary = await startPostgres(t);
  const standby = await startStandby(t, primary);
  const settings = { ...unlimited, "store.wait_replicas": 0 };
  const [weir] = await startReplicas(t, { url: primaryAmong(primary, standby) }, 1, { types, settings });
  const attempt = await weir.begin("demo");
  const reader = await weir.watch(attempt.id);
  await attempt.report(log("kept"));
  await eventually(
    async () => (await standby.sql("SELECT count(*) FROM weir.entries WHERE lines LIKE '%kept%'")) === "1",
  );
  await standby.stop();
  await attempt.report(log("lost"));
  const lost = await reader.event((event) => event.data === "lost");

  await primary.crash();
  await standby.start();
  await standby.promote();
  await reader.event("system.gap");
  await untilSubmitted(weir);
  await attempt.report(log("new"));
  const fresh = await reader.event((event) => event.data === "new");
  assert.notEqual(fresh.id.split(".")[0], lost.id.split(".")[0]);

  await attempt.complete();
  const resumed = await (await weir.watch(attempt.id, { headers: { "last-event-id": lost.id } })).end();
  assert.deepEqual(typesOf(resumed), ["system.ready", "system.gap", "job.log", "job.completed"]);
});

import { assertNoClaim, awaiting, checkpoint, children, day, sleeping, take } from "../long-work/support.mjs";
import { RawClient } from "../mcp/support.mjs";
import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  dataOf,
  log,
  partial,
  progress,
  question,
  range,
  startPgBouncer,
  startPostgresDatabase,
  startRedisCluster,
  startWeir,
  test,
  typesOf,
  unlimited,
} from "../support/index.mjs";
import { assertWhole, recorded, releases, restorers } from "../upgrade/recorded.mjs";
import { forGood, viewOf } from "../upgrade/view.mjs";
import { emptyStore, kinds, migrate } from "./support.mjs";

const long = { lease_ms: day, timeout_ms: day };
const types = { long, part: long, fair: {}, once: { attempts: 1 }, single: { ...long, concurrency: 1 } };
const settings = { ...unlimited, "limits.pending_jobs_per_user": 4 };
const keyed = { type: "once", user: "kim", input: { n: 1 }, idempotency_key: "first" };
const userEvents = async (weir, after) =>
  assertStatus(await weir.get("/v1/users/alice/events", { after }), 200).events;

/** Jobs in every state, in two epochs, and all else that a store keeps. */
async function fill(weir) {
  const erased = await weir.begin("long");
  const beforeErased = (await weir.job(erased.id)).head;
  await erased.complete();
  assertStatus(await weir.delete(`/v1/jobs/${erased.id}`), 204);
  const running = await weir.begin("long", { input: "é\0".repeat(50_000) });
  await running.report(log("one"), checkpoint("step", { n: 1 }));
  await weir.restart();

  const [asking, parked, asleep, completed, parent] = await Promise.all(
    range(1, 5).map(() => weir.begin("long")),
  );
  await asking.report(question({ key: "live" }));
  await parked.report(
    partial("kept"),
    checkpoint("large", "c".repeat(70_000)),
    question({ key: "ok", park: true }),
  );
  await asleep.report(sleeping({ for_ms: day }));
  await completed.report(progress({ percent: 99 }));
  await completed.complete("r".repeat(200_000));
  await parent.report(awaiting(children(2)));
  await (await take(weir, "part")).complete("first child");
  const child = await take(weir, "part");
  const dead = await weir.begin("once");
  await dead.fail("out of stock", { retry: true });
  const canceled = await weir.cancel((await weir.submit("once")).id);
  const later = await weir.submit("once", { delay_ms: day });
  const pending = assertStatus(await weir.post("/v1/jobs", keyed), 201);

  await weir.submit("single");
  const holder = await take(weir, "single");
  const held = await weir.submit("single", { user: "bob" });
  // Ann has had her turn, so hers is now the last, though her jobs are the oldest.
  for (const user of ["ann", "ann", "cat", "bea", ...range(1, 4).map(() => "full")])
    await weir.submit("fair", { user, tenant: "acme" });
  await weir.claim("fair");

  const schedule = { cron: "0 0 29 2 *", job: { type: "once", user: "kim" } };
  assertStatus(await weir.put("/v1/schedules/leap", schedule), 200);
  const update = { type: "resource.updated", data: { uri: "app://list" } };
  assertStatus(await weir.post("/v1/users/alice/events", update), 200);
  const token = await weir.token("alice");
  const session = await RawClient.session(weir.as(token));
  for (const batch of range(1, 20))
    assertStatus(await running.send([log(batch), progress({ percent: batch })], { batch }), 200);

  const jobs = {
    running,
    asking,
    parked,
    asleep,
    completed,
    parent,
    child,
    dead,
    canceled,
    later,
    pending,
    holder,
    held,
  };
  return { jobs, token, session, beforeErased, view: await wholeView(weir, jobs) };
}

async function wholeView(weir, jobs) {
  return {
    ...(await viewOf(weir, jobs)),
    listed: (await weir.jobs({ limit: 100 })).map(({ id, status }) => [id, status]),
    deadLetters: (await weir.jobs({ dead: true })).map(({ id }) => id),
    schedules: (await weir.get("/v1/schedules")).body,
    ofUser: await userEvents(weir, jobs.running.job.head),
  };
}

async function assertGoesOn(weir, { jobs, token, session, beforeErased, view }) {
  assert.deepEqual(await wholeView(weir, jobs), view);
  assert.equal(dataOf(view.ofUser, "resource.updated").length, 1);
  assert.equal(typesOf(await userEvents(weir, beforeErased))[0], "system.gap");

  const { head } = view.running.job;
  const readers = [
    await weir.watch(jobs.running.id, { headers: { "last-event-id": head } }),
    await weir.watchUser("alice", { query: { after: view.ofUser.findLast(({ id }) => id).id } }),
  ];
  const running = jobs.running.through(weir);
  assertStatus(await running.send([log(20)], { batch: 20 }), 200);
  assertStatus(await running.send([log(21)], { batch: 21 }), 200);
  await running.complete();
  for (const reader of readers) {
    await reader.event("job.completed");
    assert.deepEqual([dataOf(reader.events, "job.log"), dataOf(reader.events, "system.gap")], [[21], []]);
    reader.close();
  }

  const answer = async ({ id }, key) =>
    assertStatus(await weir.post(`/v1/jobs/${id}/input`, { key, data: 1 }), 200);
  await answer(jobs.asking, "live");
  assertHas(await jobs.asking.through(weir).report(), { answers: { live: 1 } });
  await answer(jobs.parked, "ok");
  assertHas(await take(weir, "long"), { id: jobs.parked.id, checkpoints: { large: "c".repeat(70_000) } });
  await jobs.child.through(weir).complete("second child");
  const parent = await take(weir, "long");
  assert.deepEqual(
    Object.values(parent.children)
      .map(({ result }) => result)
      .sort(),
    ["first child", "second child"],
  );

  await assertNoClaim(weir, "single");
  await jobs.holder.through(weir).complete();
  assertHas(await take(weir, "single"), { id: jobs.held.id });

  assertHas(assertStatus(await weir.post("/v1/jobs", keyed), 200), { id: jobs.pending.id });
  assertProblem(
    await weir.post("/v1/jobs", { type: "fair", user: "full", tenant: "acme" }),
    429,
    "limit_reached",
  );
  await weir.submit("fair", { user: "new", tenant: "acme" });
  const served = [];
  while (served.length < 8) served.push((await weir.claim("fair")).job.user);
  assert.deepEqual(served, ["cat", "bea", "full", "ann", "new", "full", "full", "full"]);
  assert.deepEqual((await session.through(weir.as(token)).request("ping")).body.result, {});

  for (const [user, tenant] of [
    ["alice"],
    ["bob"],
    ["kim"],
    ...[...new Set(served)].map((name) => [name, "acme"]),
  ])
    assertStatus(await weir.delete(`/v1/users/${user}`, { tenant }), 200);
  assert.deepEqual((await weir.get("/v1/status")).body.jobs, {});
}

for (const from of kinds) {
  test(`readers and workers go on where they were after a move from ${from}`, async (parent) => {
    const store = await emptyStore(parent, from);
    const source = await startWeir(parent, { store, types, settings });
    const state = await fill(source);
    // That leaves its last reports in SQLite's journal.
    await source.stop(from === "sqlite" ? "SIGKILL" : "SIGTERM");

    for (const to of kinds) {
      await parent.test(`to ${to}`, async (t) => {
        const target = await emptyStore(t, to);
        const { stdout, stderr } = await migrate(t, store, target);
        assert.match(stdout, /^The target now holds 22 jobs, \d+ events/);
        assert.match(stderr, /^Copying.*^Checking/ms);
        assert.match((await migrate(t, store, target)).stdout, /^The target already holds 22 jobs/);
        await assertGoesOn(await startWeir(t, { store: target, settings }), state);
      });
    }
  });
}

const upgradeOptions = { settings: { ...forGood, ...unlimited }, config: "" };

for (const release of releases) {
  const restore = (t, kind) => restorers[kind](t, recorded(release, kind, "data"));
  const assertMoved = async (t, kind, store) =>
    assertWhole(
      t,
      [await startWeir(t, { store, ...upgradeOptions })],
      JSON.parse(recorded(release, kind, "view.json")),
    );

  test(`what ${release} stored in sqlite moves to postgres`, async (t) => {
    const store = await emptyStore(t, "postgres");
    await migrate(t, await restore(t, "sqlite"), store);
    await assertMoved(t, "sqlite", store);
  });

  test(`what ${release} stored in redis moves through a Cluster and PgBouncer, under other names`, async (t) => {
    const { url: cluster } = await startRedisCluster(t);
    const { url: pooler } = await startPgBouncer(t, await startPostgresDatabase(t));
    const sqlite = await emptyStore(t, "sqlite");
    const [prefix, schema] = ["store.prefix=moved", "store.schema=jobs"];
    await migrate(t, await restore(t, "redis"), cluster, "--to-set", prefix);
    await migrate(t, cluster, pooler, "--from-set", prefix, "--to-set", schema);
    await migrate(t, pooler, sqlite, "--from-set", schema);
    await assertMoved(t, "redis", sqlite);
  });
}

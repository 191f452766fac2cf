// A reader's cursor means the same on every replica, and stays honest when the store loses history.
import {
  assert,
  dataOf,
  eventually,
  log,
  lossless,
  onEachSharedStore,
  range,
  startRedis,
  startReplicas,
  test,
  typesOf,
  untilReady,
} from "../support/index.mjs";
import { cutLink, startSentinel, untilInSync } from "./replicated.mjs";

const logs = (first, last) => range(first, last).map(log);
const types = { demo: {} };

/** Repeats a numbered report until the store is back. */
const reportSoon = (attempt, events, batch) =>
  eventually(async () => (await attempt.send(events, { batch })).status === 200);

test("a reader resumes on another replica, and is told when the store was emptied", async (t) => {
  const redis = await startRedis(t);
  const [first, second] = await startReplicas(t, redis, 2, { types });
  const attempt = await first.begin("demo");
  await attempt.report(...logs(1, 100));
  const before = await first.watch(attempt.id);
  const headers = { "last-event-id": (await before.event(({ data }) => data === 50)).id };

  const resumed = await second.watch(attempt.id, { headers });
  await resumed.event(({ data }) => data === 100);
  assert.deepEqual(
    lossless(resumed.events).map(({ data }) => data),
    range(51, 100),
  );

  const attached = await second.watchUser("alice", { headers });
  await attached.event(({ data }) => data === 100);
  await redis.cli("flushall");
  await attached.event("system.gap");
  await resumed.event("system.gap");
  const afterLoss = await first.watch(attempt.id, { headers });
  assert.deepEqual(lossless(await afterLoss.end()), []);
  assert.ok(typesOf(afterLoss.events).includes("system.gap"));

  // The new history grows past the old cursor's number, and must not be mistaken for the old.
  await first.declare("demo");
  await (await first.begin("demo")).report(...logs(201, 300));
  const late = await second.watchUser("alice", { headers });
  for (const reader of [late, attached]) await reader.event(({ data }) => data === 300);
  assert.deepEqual(typesOf(late.events).slice(0, 3), ["system.ready", "system.gap", "job.queued"]);
  assert.deepEqual(dataOf(late.events, "job.log"), range(201, 300));
  assert.deepEqual(dataOf(attached.events, "job.log"), [...range(51, 100), ...range(201, 300)]);
});

onEachSharedStore(
  "open streams go on by themselves after the store restarts",
  { own: true },
  async (store, t) => {
    const replicas = await startReplicas(t, store, 2, { types });
    const attempt = await replicas[0].begin("demo");
    const readers = await Promise.all(replicas.map((replica) => replica.watch(attempt.id)));
    await reportSoon(attempt, logs(1, 10), 1);

    await store.restart("SIGKILL");
    await reportSoon(attempt, logs(11, 20), 2);
    await eventually(() => attempt.complete());
    for (const reader of readers) {
      assert.deepEqual(dataOf(await reader.end(), "job.log"), range(1, 20));
      assert.ok(!typesOf(reader.events).includes("system.gap"));
      assert.equal(reader.events.at(-1).type, "job.completed");
    }
  },
);

test("when a lagging replica is promoted, the lost tail is announced and no id is used again", async (t) => {
  const sentinel = await startSentinel(t);
  const [first, second] = await startReplicas(t, sentinel, 2, {
    types,
    settings: { "store.wait_replicas": 0 },
  });
  const attempt = await first.begin("demo");
  const attached = await second.watch(attempt.id);
  await reportSoon(attempt, logs(1, 10), 1);
  await untilInSync(sentinel.master, sentinel.replicas[0]);
  await cutLink(sentinel.replicas[0]);
  await reportSoon(attempt, logs(11, 20), 2);
  const cursorOf = async (n) => (await attached.event(({ data }) => data === n)).id;
  const [kept, lost] = [await cursorOf(10), await cursorOf(20)];

  await sentinel.master.stop();
  await sentinel.failOver();
  await attached.event("system.gap");
  await reportSoon(attempt, logs(21, 40), 3);
  await Promise.all([first, second].map(untilReady));
  await attempt.complete();
  assert.deepEqual(dataOf(await attached.end(), "job.log"), range(1, 40));

  const readFrom = async (after) => (await first.watch(attempt.id, { query: { after } })).end();
  const [fromKept, fromLost] = [await readFrom(kept), await readFrom(lost)];
  for (const events of [fromKept, fromLost]) {
    assert.deepEqual(dataOf(events, "job.log"), range(21, 40));
    assert.equal(events[1].type, "system.gap");
  }
  const named = new Map();
  for (const event of lossless([...attached.events, ...fromKept, ...fromLost])) {
    assert.deepEqual(event, named.get(event.id) ?? event);
    named.set(event.id, event);
  }
});

import {
  assert,
  assertStatus,
  completed,
  dataOf,
  eventually,
  log,
  onEachStoreWith,
  progress,
  range,
  sleep,
  unlimited,
} from "../support/index.mjs";
import { assertRefused, firstRefusal, KiB, pin, reportPolitely } from "./support.mjs";

const onEachStore = onEachStoreWith({ types: { demo: {}, paced: { pace: "reader" } } });
const lines = (count, size = 1) => range(1, count).map(() => log("x".repeat(size)));

for (const [limit, rate, flood] of [
  ["limits.job_events_per_second", "1/s", lines(100)],
  ["limits.job_bytes_per_second", "1KiB/s", lines(10, 10 * KiB)],
  ["limits.job_bytes_per_second", "10KiB/s", lines(1, 1000 * KiB)],
]) {
  onEachStore(
    `past ${limit} = ${rate} a worker is paused, then refused`,
    { settings: { [limit]: rate } },
    async (weir) => {
      const attempt = await weir.begin("demo");
      assert.equal((await attempt.report(...flood)).pause_ms, 10_000, "a third of the lease");
      assertRefused(await attempt.send([log("too soon")]), 429, limit);

      await attempt.report();
      await attempt.report(progress({ percent: 50 }));
      await (await weir.begin("demo")).report(log("another job has its own budget"));
      await attempt.complete();
      assert.equal(dataOf(await weir.events(attempt.id), "job.log").length, flood.length);
    },
  );
}

onEachStore(
  "a worker that waits as told is never refused, and a refused batch is taken later under its number",
  { settings: { "limits.job_events_per_second": "1000/s" } },
  async (weir) => {
    const attempt = await weir.begin("demo");
    let batch = 0;
    let paused = 0;
    for (const count of [1200, 100, 100, 100]) {
      const { pause_ms } = assertStatus(await attempt.send(lines(count), { batch: ++batch }), 200);
      await sleep(pause_ms + 2);
      paused += pause_ms;
    }
    assert.ok(paused > 0);
    while ((await attempt.send(lines(500), { batch: ++batch })).status === 200);
    await eventually(async () => assertStatus(await attempt.send(lines(500), { batch }), 200));
    const events = await weir.events(attempt.id);
    assert.equal(dataOf(events, "job.log").length, 1500 + 500 * (batch - 4));
    assert.deepEqual(dataOf(events, "system.gap"), []);
  },
);

onEachStore(
  "an overloaded replica pauses even a worker that has no budget",
  { settings: unlimited },
  async (weir) => {
    const attempt = await weir.begin("demo");
    assert.deepEqual(await attempt.report(log(1)), { pause_ms: 0, progress_interval_ms: 500 });
    await pin(weir, "busy");
    assert.deepEqual(await attempt.report(log(2)), { pause_ms: 0, progress_interval_ms: 2500 });
    await pin(weir, "overloaded");
    assert.ok((await attempt.report(log(3))).pause_ms > 0);
    assertRefused(await firstRefusal(() => attempt.send([log(4)])), 429, "load");
    await attempt.report();
    await attempt.complete();
  },
);

onEachStore(
  "a full write queue pauses and refuses, but final events, cancels and heartbeats pass",
  { settings: { ...unlimited, "store.write_queue": 4 } },
  async (weir) => {
    const attempts = [];
    while (attempts.length < 90) attempts.push(await eventually(() => weir.begin("demo")));
    const [finishing, canceled] = [attempts.splice(0, 15), attempts.splice(0, 15)];
    const acknowledged = new Map(attempts.map(({ id }) => [id, 0]));
    const seen = new Set();
    let flooding = true;
    const flood = async (attempt) => {
      while (flooding) {
        const reply = await attempt.send([log("flood")]);
        if (reply.status === 200) acknowledged.set(attempt.id, acknowledged.get(attempt.id) + 1);
        else assert.ok(reply.headers["retry-after"] && reply.body.hint, reply.text);
        seen.add(reply.body.pause_ms > 0 ? "pause" : (reply.body.limit ?? reply.body.code));
      }
    };
    const floods = Promise.all(attempts.map(flood));
    try {
      await eventually(() => seen.has("pause") && seen.has("store.write_queue"));
      await Promise.all([
        ...finishing.map((attempt) => attempt.report().then(() => attempt.report(completed("done")))),
        ...canceled.map(({ id }) => weir.cancel(id)),
      ]);
    } finally {
      flooding = false;
      await floods;
    }
    for (const [id, count] of acknowledged) {
      assert.equal(dataOf(await weir.events(id), "job.log").length, count);
    }
  },
);

onEachStore("pace = reader holds a worker to its fastest reader", { settings: unlimited }, async (weir) => {
  const attempt = await weir.begin("paced");
  const batch = lines(25, 10 * KiB);
  for (let turn = 0; turn < 12; turn++)
    assert.equal((await attempt.report(...batch)).pause_ms, 0, "no reader yet");

  const stalled = await weir.watch(attempt.id);
  stalled.pause();
  const refusal = await eventually(async () => {
    const reply = await attempt.send(batch);
    return reply.status !== 200 && reply;
  });
  assertRefused(refusal, 429, "types.paced.pace");
  assert.ok((await attempt.report()).pause_ms > 0);

  const fast = await weir.watch(attempt.id);
  await reportPolitely(attempt, [log("for the fast reader")]);
  await fast.event(({ data }) => data === "for the fast reader");
  fast.close();
  await eventually(async () => (await attempt.report()).pause_ms > 0);
  stalled.close();
  await eventually(async () => (await attempt.report()).pause_ms === 0);
});

onEachStore(
  "one job's flood does not hold up another user's events",
  { settings: unlimited },
  async (weir) => {
    const [loud, quiet] = [await weir.begin("demo"), await weir.begin("demo", { user: "bob" })];
    const reader = await weir.watch(quiet.id);
    // The measure is the flood's own progress, so it holds on a machine of any speed.
    const flood = `${JSON.stringify(log("x".repeat(100)))}\n`.repeat(2000);
    let waiting = 60;
    const reports = range(1, waiting).map(() => loud.send(flood).finally(() => waiting--));
    await Promise.race(reports);
    const ahead = waiting;
    await quiet.report(log("hello"));
    await reader.event("job.log");
    assert.ok(waiting > 0, `it came after all ${ahead} reports of the flood`);
    await Promise.all(reports);
  },
);

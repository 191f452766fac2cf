import { EventSource } from "eventsource";
import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  dataOf,
  defer,
  eventually,
  keys,
  log,
  lossless,
  onEachSharedStore,
  onEachStoreWith,
  progress,
  range,
  sleep,
  startWeir,
  test,
  typesOf,
  unlimited,
} from "../support/index.mjs";
import { assertRefused, levelReached, logged, MiB, pin, reload, reportPolitely } from "./support.mjs";

const types = { demo: {} };
const onEachStore = onEachStoreWith({ types, settings: { "load.calm": "500ms" } });
const percents = (reader) => dataOf(reader.events, "job.progress").map(({ percent }) => percent);
const announce = async (weir, data) =>
  assertStatus(await weir.post("/v1/users/alice/events", { type: "resource.updated", data }), 200);

/** Logs a line and waits for it, so that all that was to come before it has come. */
async function catchUp(attempt, reader, line) {
  await reportPolitely(attempt, [log(line)]);
  await reader.event(({ data }) => data === line);
}

onEachStore("only the admin pins a level, by its name, and the pin outlasts a restart", async (weir) => {
  assertProblem(await weir.as(keys.app).put("/v1/load", { level: "busy" }), 403, "forbidden");
  assertProblem(await weir.put("/v1/load", { level: "calm" }), 400, "invalid_request", /auto, normal, busy/);
  assert.deepEqual(await pin(weir, "busy"), { level: "busy", pinned: true });
  await weir.restart();
  assert.equal((await levelReached(weir, "busy")).cause, "pinned");
  assert.deepEqual(await pin(weir, "auto"), { level: "normal", pinned: false });
});

onEachStore(
  "while busy, progress is coarser and resource.updated is held; afterwards the newest of each comes",
  { settings: { "load.busy_interval": "1h" } },
  async (weir) => {
    const attempt = await weir.begin("demo");
    const reader = await weir.watchUser("alice");
    await reader.event("job.snapshot");
    await pin(weir, "busy");
    await attempt.report(progress({ percent: 1 }));
    await reader.event("job.progress");
    await attempt.report(progress({ percent: 8 }));
    await catchUp(attempt, reader, "seven points are too few");
    await attempt.report(progress({ percent: 11 }));
    await reader.until(() => percents(reader).includes(11));
    await attempt.report(progress({ percent: 12 }));
    for (const [version, uri] of ["a:1", "b:1", "a:1"].entries()) await announce(weir, { uri, version });
    await catchUp(attempt, reader, "logs still flow");
    assert.deepEqual(percents(reader), [1, 11]);
    assert.deepEqual(dataOf(reader.events, "resource.updated"), []);

    await pin(weir, "auto");
    await reader.until(() => percents(reader).includes(12) && dataOf(reader.events, "resource.updated")[1]);
    assert.deepEqual(dataOf(reader.events, "resource.updated"), [
      { uri: "a:1", version: 2 },
      { uri: "b:1", version: 1 },
    ]);
  },
);

onEachStore(
  "while overloaded, an open stream is told, stays open, and goes without progress",
  async (weir) => {
    const attempt = await weir.begin("demo");
    const reader = await weir.watch(attempt.id);
    await pin(weir, "overloaded");
    assert.ok((await reader.event("system.overloaded")).data.poll_ms > 0);
    for (const percent of [20, 40, 60]) await attempt.report(progress({ percent }));
    await catchUp(attempt, reader, "logs still flow");
    assert.deepEqual(percents(reader), []);

    await pin(weir, "auto");
    await reader.event("job.progress");
    assert.deepEqual(percents(reader), [60]);
    await pin(weir, "overloaded");
    await attempt.report(progress({ percent: 99 }));
    await attempt.complete();
    assert.deepEqual(typesOf((await reader.end()).slice(-2)), ["job.progress", "job.completed"]);
  },
);

onEachStore(
  "while overloaded, low jobs are refused, new streams are short, and the rest is served",
  async (weir) => {
    const attempt = await weir.begin("demo");
    await attempt.report(progress({ percent: 30 }));
    await pin(weir, "overloaded");
    assertRefused(await weir.post("/v1/jobs", { type: "demo", user: "alice", priority: "low" }), 503, "load");
    for (const format of ["sse", "ndjson"]) {
      const events = await (await weir.watch(attempt.id, { format })).end();
      const expected = ["system.ready", "job.queued", "job.started", "job.progress", "system.overloaded"];
      assert.deepEqual(typesOf(events), expected);
      assertHas(events.at(-1).data, { reason: "overloaded", poll_ms: 4000 });
    }
    await weir.cancel((await weir.submit("demo")).id);
    await attempt.report();
    for (const path of ["/healthz", "/readyz", "/metrics"]) assertStatus(await weir.get(path), 200);
  },
);

const hardships = {
  overloaded: (weir) => pin(weir, "overloaded"),
  draining: (weir) => weir.process.signal("SIGTERM"),
};
for (const [state, bringAbout] of Object.entries(hardships)) {
  onEachStore(
    `a plain EventSource that comes back to a replica that is ${state} still sees the job end`,
    {
      settings: {
        "streams.max_age": "200ms",
        "streams.retry": "50ms",
        "streams.poll_interval": "50ms",
        "drain.delay": "5m",
        "drain.timeout": "10m",
      },
    },
    async (weir, t) => {
      const attempt = await weir.begin("demo");
      const source = new EventSource(
        `${weir.url}/v1/jobs/${attempt.id}/events?token=${await weir.token("alice")}`,
      );
      defer(t, () => source.close());
      const events = [];
      for (const type of ["job.started", "job.log", "job.completed", `system.${state}`]) {
        source.addEventListener(type, ({ data }) => events.push(JSON.parse(data)));
      }
      await eventually(() => events.length > 0);
      await bringAbout(weir);
      for (const line of range(1, 3)) {
        await reportPolitely(attempt, [log(line)]);
        await eventually(() => dataOf(events, `system.${state}`).length > line);
      }
      await attempt.complete("the end");
      await eventually(() => source.readyState === EventSource.CLOSED);
      assert.deepEqual(
        lossless(events)
          .slice(1)
          .map(({ data }) => data),
        [1, 2, 3, "the end"],
      );
    },
  );
}

onEachStore("memory near its limit raises the level, which falls by itself", { config: "" }, async (weir) => {
  const attempt = await weir.begin("demo");
  const reader = await weir.watch(attempt.id);
  await reload(weir, '[load]\nmemory_limit = "1MiB"');
  assert.equal((await levelReached(weir, "overloaded")).cause, "memory");
  await reader.event("system.overloaded");
  await attempt.report(progress({ percent: 50 }));
  await reload(weir, "");
  await levelReached(weir, "normal");
  await reader.event("job.progress");
});

test("closing streams stops when it does not relieve the pressure", async (t) => {
  const weir = await startWeir(t, { config: "", settings: { "load.calm": "1h" } });
  const readers = await Promise.all(range(1, 40).map(() => weir.watchUser("alice")));
  await reload(weir, '[load]\nmemory_limit = "1MiB"');
  const closed = () => readers.filter(({ ended }) => ended);
  await eventually(() => closed().length >= 2);
  assert.equal(closed()[0].events.at(-1).type, "system.overloaded");
  await sleep(2500);
  assert.equal(closed().length, 2);
});

onEachSharedStore(
  "a slow store raises the level, and no stream is closed for it",
  { own: true },
  async (store, t) => {
    const settings = {
      "load.calm": "500ms",
      "load.store_latency_busy": "500ms",
      "load.store_latency_overloaded": "1s",
    };
    const weir = await startWeir(t, { store: store.url, settings });
    const readers = await Promise.all(range(1, 40).map(() => weir.watchUser("alice")));
    store.freeze();
    assert.equal((await levelReached(weir, "overloaded")).cause, "store_latency");
    store.thaw();
    await levelReached(weir, "normal");
    assert.ok(readers.every(({ ended }) => !ended));
  },
);

test("a starved event loop raises the level", async (t) => {
  const weir = await startWeir(t, { settings: { "load.calm": "500ms", "load.loop_delay_busy": "400ms" } });
  await eventually(
    async () => {
      weir.process.signal("SIGSTOP");
      await sleep(600);
      weir.process.signal("SIGCONT");
      return logged(weir, "load level changed").length > 0;
    },
    { interval: 20 },
  );
  assertHas(logged(weir, "load level changed")[0], { to: "busy", cause: "loop_delay" });
  await levelReached(weir, "normal");
});

test("lag to readers that keep up raises the level", async (t) => {
  const weir = await startWeir(t, {
    types,
    settings: { ...unlimited, "load.delivery_lag_busy": "1ms", "load.surge": 1000 },
  });
  const attempt = await weir.begin("demo");
  await Promise.all(range(1, 200).map(() => weir.watch(attempt.id)));
  const change = await eventually(async () => {
    await attempt.report(...range(1, 5).map(log));
    return logged(weir, "load level changed")[0];
  });
  assert.match(change.cause, /^(delivery_lag|surge)$/);
});

onEachStore(
  "neither a blocked reader nor a worker's slow clock raises the level",
  { settings: { ...unlimited, "load.delivery_lag_busy": "2s" } },
  async (weir) => {
    const attempt = await weir.begin("demo");
    const readers = await Promise.all(range(1, 8).map(() => weir.watch(attempt.id)));
    for (const reader of readers) reader.pause();
    await attempt.report(log("x".repeat(2 * MiB)));
    await attempt.report({ ...log("late"), time: "2020-01-01T00:00:00Z" });
    await sleep(2100);
    // One after another, so that several samples in a row see a reader that was long behind.
    for (const reader of readers) {
      reader.resume();
      await Promise.all([reader.event(({ data }) => data === "late"), sleep(100)]);
    }
    assert.deepEqual(logged(weir, "load level changed"), []);
  },
);

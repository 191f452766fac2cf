import {
  assert,
  assertHas,
  assertStatus,
  completed,
  dataOf,
  log,
  lossless,
  onEachStoreWith,
  patience,
  progress,
  typesOf,
  within,
} from "../support/index.mjs";

const onEachStore = onEachStoreWith({ types: { demo: {} } });
const path = "/v1/users/alice/events";
const summary = (events) => lossless(events).map(({ type, data }) => (type === "job.log" ? data : type));

onEachStore("a user's stream starts now, with a snapshot of each unfinished job", async (weir) => {
  await (await weir.begin("demo")).complete();
  const running = await weir.begin("demo");
  await running.report(log("history"), progress({ percent: 30 }));
  const pending = await weir.submit("demo");
  await weir.submit("demo", { user: "bob" });

  const readers = await Promise.all(["sse", "ndjson"].map((format) => weir.watchUser("alice", { format })));
  await Promise.all(
    readers.map((reader) => reader.until(() => dataOf(reader.events, "job.snapshot").length >= 2)),
  );
  const page = assertStatus(await weir.get(path), 200);
  for (const { events } of [...readers, page]) {
    const snapshots = dataOf(events, "job.snapshot").map((job) => [job.status, job.id, job.progress]);
    assert.deepEqual(snapshots.sort(), [
      ["pending", pending.id, null],
      ["running", running.id, { percent: 30 }],
    ]);
    assert.deepEqual(lossless(events), []);
  }
});

onEachStore("it carries all their jobs in one order, nobody else's, and outlives each job", async (weir) => {
  const reader = await (await weir.asUser("alice")).watchUser("me");
  const [first, second] = [await weir.begin("demo"), await weir.begin("demo")];
  for (const stranger of [{ user: "bob" }, { tenant: "acme" }])
    await (await weir.begin("demo", stranger)).report(log("foreign"));
  await second.report(log("a"));
  await first.report(log("b"), completed());
  await second.report(log("c"), progress({ percent: 10 }));
  await reader.event((event) => event.data === "c");
  assert.deepEqual(summary(reader.events).slice(4), ["a", "b", "job.completed", "c"]);
  assertHas(await reader.event("job.progress"), { job: second.id });
  assert.equal(reader.ended, false);
});

onEachStore("it resumes from system.ready's id, even for a user who had no jobs then", async (weir) => {
  const first = await weir.watchUser("alice");
  const { id: after } = await first.event("system.ready");
  first.close();
  await (await weir.begin("demo")).report(log("missed"), completed());

  const second = await weir.watchUser("alice", { query: { after } });
  await second.event("job.completed");
  for (const { events } of [second, (await weir.get(path, { after })).body]) {
    assert.deepEqual(summary(events), ["job.queued", "job.started", "missed", "job.completed"]);
    assert.deepEqual([...dataOf(events, "system.gap"), ...dataOf(events, "job.snapshot")], []);
  }
});

onEachStore("one cursor serves a job's stream and its user's", async (weir) => {
  const [first, second] = [await weir.begin("demo"), await weir.begin("demo")];
  await first.report(log("a"));
  await second.report(log("b"));
  await first.report(log("c"));
  const { id: after } = (await weir.events(first.id)).find((event) => event.data === "a");
  assert.deepEqual(summary((await weir.get(path, { after })).body.events), ["b", "c"]);
  assert.deepEqual(summary(await weir.events(second.id, { after })), ["b"]);
});

onEachStore("a long poll follows a user, through a filter, and is never done", async (weir) => {
  const { cursor } = (await weir.get(path)).body;
  const held = weir.get(path, { after: cursor, wait_ms: 60_000, types: "job.completed" });
  await (await weir.begin("demo")).report(log("noise"), completed());
  const page = (await within(patience, "the poll", held)).body;
  assert.deepEqual([typesOf(page.events), page.done], [["job.completed"], false]);
});

onEachStore("a cursor from before an erased job gets system.gap on the user's stream only", async (weir) => {
  const kept = await weir.begin("demo");
  const after = kept.job.head;
  await weir.delete(`/v1/jobs/${(await weir.submit("demo")).id}`);
  await kept.report(log("kept"));

  const reader = await weir.watchUser("alice", { query: { after } });
  await reader.event("job.log");
  assert.equal(reader.events[1].type, "system.gap");
  assert.deepEqual(summary(reader.events), ["kept"]);
  assert.deepEqual(typesOf(await weir.events(kept.id, { after })), ["job.log"]);
});

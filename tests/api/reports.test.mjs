import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  Attempt,
  completed,
  dataOf,
  log,
  lossless,
  onEachStoreWith,
  partial,
  progress,
  question,
  range,
  typesOf,
} from "../support/index.mjs";

const onEachStore = onEachStoreWith({ types: { demo: {} } });
const logsOf = async (weir, attempt) => dataOf(await weir.events(attempt.id), "job.log");

onEachStore("a report's events are stored in order, each with an id of its own", async (weir) => {
  const attempt = await weir.begin("demo");
  const time = "2030-01-31T12:00:00.250Z";
  const receipt = await attempt.report(
    { ...log("first"), time, level: "warning" },
    partial({ gift: 1 }),
    log({ any: ["json"] }),
    completed([1]),
  );
  assert.deepEqual(receipt, { pause_ms: 0, progress_interval_ms: 500 });
  const events = lossless(await weir.events(attempt.id)).slice(2);
  assert.deepEqual(
    events.map((event) => event.data),
    ["first", { gift: 1 }, { any: ["json"] }, [1]],
  );
  assertHas(events[0], { time, level: "warning" });
  assert.equal(new Set(events.map((event) => event.id)).size, 4);
  events.forEach(({ id }) => assert.equal(encodeURIComponent(id), id));
});

onEachStore("a report with one bad line is refused whole, naming the line", async (weir) => {
  const attempt = await weir.begin("demo");
  for (const [lines, code, detail] of [
    [['{"type":"job.log","data":'], "invalid_json", /line 2/],
    [[{ type: "job.started" }], "invalid_request", /`type`.*line 2/],
    [[{ data: 1 }], "invalid_request", /`type`.*line 2/],
    [[{ ...log(""), time: "noon" }], "invalid_request", /`time`.*line 2/],
    [[progress({ percent: "half" })], "invalid_request", /`percent`.*line 2/],
    [[completed(), log("after the end")], "invalid_request", /line 3/],
    [[question({ key: "k", park: true }), log("after parking")], "invalid_request", /line 3/],
  ]) {
    assertProblem(await attempt.send([log("good"), ...lines], { batch: 1 }), 400, code, detail);
  }
  assertStatus(await attempt.send([log("mended")], { batch: 1 }), 200);
  assert.deepEqual(await logsOf(weir, attempt), ["mended"]);
});

onEachStore(
  "a repeated batch is acknowledged and not stored again, even after the final event",
  async (weir) => {
    const attempt = await weir.begin("demo");
    const send = async (batch, ...lines) => assertStatus(await attempt.send(lines, { batch }), 200);
    await Promise.all(range(1, 5).map(() => send(1, log("one"))));
    await send(2, log("two"));
    await send(1, log("one"));
    await send(3, log("three"), completed());
    await send(3, log("three"), completed());
    assertProblem(await attempt.send([log("four")], { batch: 4 }), 409, "lease_lost");
    const events = await weir.events(attempt.id);
    assert.deepEqual(dataOf(events, "job.log"), ["one", "two", "three"]);
    assert.equal(dataOf(events, "job.completed").length, 1);
  },
);

onEachStore("batch numbers start again under a new lease", async (weir) => {
  const first = await weir.begin("demo");
  await first.send([log("first lease")], { batch: 1 });
  await first.release();
  await (await weir.claim("demo")).send([log("second lease")], { batch: 1 });
  assert.deepEqual(await logsOf(weir, first), ["first lease", "second lease"]);
});

onEachStore("a skipped batch number shows readers a gap where the lost events were", async (weir) => {
  const attempt = await weir.begin("demo");
  const live = await weir.watch(attempt.id);
  await attempt.send([log("one")], { batch: 1 });
  await attempt.send([log("three"), completed()], { batch: 3 });
  for (const events of [await live.end(), await weir.events(attempt.id)]) {
    assert.deepEqual(typesOf(events).slice(-4), ["job.log", "system.gap", "job.log", "job.completed"]);
  }
});

onEachStore("a report needs that job's own lease", async (weir) => {
  const [attempt, other] = [await weir.begin("demo"), await weir.begin("demo")];
  const sendUnder = (lease) => new Attempt(weir, { job: attempt.job, lease }).send([log("intruder")]);
  assertProblem(await sendUnder(undefined), 400, "invalid_request", /Weir-Lease/);
  for (const lease of [other.lease, `${attempt.lease}x`, "nonsense"])
    assertProblem(await sendUnder(lease), 409, "lease_lost");
  assertProblem(await attempt.send([log("x")], { batch: "first" }), 400, "invalid_request", /Weir-Batch/);
  assert.deepEqual([await logsOf(weir, attempt), await logsOf(weir, other)], [[], []]);
});

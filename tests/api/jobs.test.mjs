import {
  assert,
  assertHas,
  assertProblem,
  completed,
  log,
  lossless,
  onEachStoreWith,
  patience,
  progress,
  range,
  typesOf,
  unlimited,
  within,
} from "../support/index.mjs";

const onEachStore = onEachStoreWith({ types: { demo: {} } });

onEachStore("a job goes from pending through running to completed, and shows each step", async (weir) => {
  const labels = {
    user: "zoë/中",
    tenant: "acme",
    session: "s1",
    ref: "order-7",
    priority: "high",
    input: { n: 1 },
  };
  const job = await weir.submit("demo", labels);
  assertHas(job, {
    ...labels,
    type: "demo",
    status: "pending",
    pending_reason: "queued",
    attempt: 0,
    started_at: null,
  });
  assert.deepEqual(await weir.job(job.id), job);

  const attempt = await weir.claim("demo", { worker: "w1" });
  assertHas(attempt.job, { id: job.id, status: "running", attempt: 1, worker: "w1", input: { n: 1 } });
  await attempt.report(log("working"), progress({ percent: 40 }));
  assertHas(await weir.job(job.id), { status: "running", progress: { percent: 40 }, finished_at: null });

  await attempt.complete({ gifts: 3 });
  const ended = await weir.job(job.id);
  assertHas(ended, {
    status: "completed",
    result: { gifts: 3 },
    error: null,
    dead: false,
    cursor: job.cursor,
  });
  const times = [ended.created_at, ended.started_at, ended.last_report_at, ended.finished_at].map(Date.parse);
  assert.ok(
    times.every((time, i) => time >= (times[i - 1] ?? 1)),
    `out of order: ${times}`,
  );

  const events = lossless(await weir.events(job.id));
  assert.deepEqual(typesOf(events), ["job.queued", "job.started", "job.log", "job.completed"]);
  assertHas(events[2], { job: job.id, attempt: 1, data: "working" });
  assert.equal(ended.head, events.at(-1).id);
});

onEachStore("wait_ms holds the reply until the job ends, or the time is up", async (weir) => {
  const attempt = await weir.begin("demo");
  const held = weir.get(`/v1/jobs/${attempt.id}`, { wait_ms: 60_000 });
  const asked = performance.now();
  assertHas((await weir.get(`/v1/jobs/${attempt.id}`, { wait_ms: 300 })).body, { status: "running" });
  assert.ok(performance.now() - asked >= 290);
  await attempt.report(log("not the end"));
  await attempt.complete("done");
  assertHas((await within(patience, "the held reply", held)).body, { status: "completed", result: "done" });
});

onEachStore("a canceled pending job is never claimed", async (weir) => {
  const { id } = await weir.submit("demo");
  assertHas(await weir.cancel(id), { status: "canceled" });
  assert.deepEqual(await weir.claims("demo"), []);
  assert.deepEqual(typesOf(lossless(await weir.events(id))), ["job.queued", "job.canceled"]);
});

onEachStore("canceling a running job tells its readers and stops its worker", async (weir) => {
  const attempt = await weir.begin("demo");
  const reader = await weir.watch(attempt.id);
  await weir.cancel(attempt.id);
  assert.equal((await reader.end()).at(-1).type, "job.canceled");
  for (const lines of [[], [log("late")], [completed()]])
    assertProblem(await attempt.send(lines), 409, "job_canceled");
});

onEachStore(
  "a job ends exactly once when cancels race its completion",
  { settings: unlimited },
  async (weir) => {
    const race = async () => {
      const attempt = await weir.begin("demo");
      const [first, report, second] = await Promise.all([
        weir.cancel(attempt.id),
        attempt.send([completed()]),
        weir.cancel(attempt.id),
      ]);
      const status = report.status === 200 ? "completed" : "canceled";
      assert.deepEqual([first.status, second.status], [status, status]);
      assert.deepEqual(typesOf(lossless(await weir.events(attempt.id))), [
        "job.queued",
        "job.started",
        `job.${status}`,
      ]);
    };
    for (let round = 0; round < 4; round++) await Promise.all(range(1, 5).map(race));
  },
);

onEachStore("an id that names no job is a 404 on every route", async (weir) => {
  const { id: real } = await weir.submit("demo");
  for (const id of ["nonsense", `${real.slice(0, -4)}0000`]) {
    for (const route of ["GET ", "GET /events", "POST /cancel", "POST /retry", "POST /claim"]) {
      const [method, suffix] = route.split(" ");
      assertProblem(await weir.request(method, `/v1/jobs/${id}${suffix}`), 404, "not_found");
    }
  }
});

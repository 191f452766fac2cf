import {
  assert,
  assertHas,
  dataOf,
  eventually,
  log,
  onEachStore,
  partial,
  progress,
  range,
  sleep,
} from "../support/index.mjs";

/** Starts a job under these progress rules, with a reader that has been sent `first`. */
async function watched(weir, rules, first) {
  await weir.declare("demo", { progress: rules });
  const attempt = await weir.begin("demo");
  const reader = await weir.watch(attempt.id);
  const job = {
    attempt,
    reader,
    sent: () => dataOf(reader.events, "job.progress"),
    async passes(data) {
      await attempt.report(progress(data));
      await eventually(() => assert.deepEqual(job.sent().at(-1), data) ?? true);
    },
    /** The log line shows that the reader has caught up; the pause, that the cap of 25 a second is not the cause. */
    async holds(data) {
      const before = job.sent();
      await attempt.report(progress(data));
      await sleep(150);
      const marker = JSON.stringify(data);
      await attempt.report(log(marker));
      await reader.event((event) => event.data === marker);
      assert.deepEqual(job.sent(), before);
    },
  };
  await job.passes(first);
  return job;
}

const hour = 3_600_000;

onEachStore("by default a step or a new stage goes out at once, and anything less is held", async (weir) => {
  const job = await watched(weir, { interval_ms: hour }, { percent: 10 });
  await job.holds({ percent: 14 });
  await job.passes({ percent: 15 });
  await job.holds({ done: 19, total: 100 });
  await job.passes({ done: 20, total: 100 });
  await job.passes({ percent: 20, stage: "ranking" });
});

onEachStore("a held value goes out when its interval ends, with no further report", async (weir) => {
  const started = performance.now();
  const job = await watched(weir, { interval_ms: 700 }, { percent: 10 });
  await job.passes({ percent: 11 });
  assert.ok(performance.now() - started >= 690);
  assertHas(await job.attempt.report(), { progress_interval_ms: 700 });
});

onEachStore("mode all demands both the interval and the step", async (weir) => {
  const slow = await watched(weir, { mode: "all", interval_ms: hour }, { percent: 10 });
  await slow.holds({ percent: 90 });
  const quick = await watched(weir, { mode: "all", interval_ms: 50 }, { percent: 10 });
  await quick.holds({ percent: 14 });
  await quick.passes({ percent: 15 });
});

onEachStore(
  "mode stage, here set for all types, sends only changes of stage",
  { settings: { "progress.mode": "stage", "progress.interval": "50ms" } },
  async (weir) => {
    const job = await watched(weir, {}, { percent: 10, stage: "search" });
    await job.holds({ percent: 90, stage: "search" });
    await job.passes({ percent: 90, stage: "rank" });
  },
);

onEachStore("in every mode a held value goes out just before the final event", async (weir) => {
  for (const mode of ["any", "all", "stage"]) {
    const job = await watched(weir, { mode, interval_ms: hour }, { percent: 10 });
    await job.attempt.report(progress({ percent: 11 }));
    await (mode === "all" ? weir.cancel(job.attempt.id) : job.attempt.complete());
    assertHas((await job.reader.end()).at(-2), { type: "job.progress", data: { percent: 11 } });
  }
});

onEachStore(
  "a late or resuming reader gets only the newest progress, at its own position",
  { types: { demo: {} } },
  async (weir) => {
    const attempt = await weir.begin("demo");
    for (const percent of [10, 50, 70]) await attempt.report(progress({ percent }));
    for (const query of [{}, { after: attempt.job.head }]) {
      const reader = await weir.watch(attempt.id, { query });
      assertHas(await reader.event("job.progress"), {
        id: attempt.job.head,
        attempt: 1,
        data: { percent: 70 },
      });
      assert.deepEqual(
        dataOf((await weir.get(`/v1/jobs/${attempt.id}/events`, query)).body.events, "job.progress"),
        [{ percent: 70 }],
      );
    }
  },
);

onEachStore(
  "of 100,000 progress events a reader gets at most 25 a second, the last, and all 10 results",
  { types: { demo: {} } },
  async (weir) => {
    const attempt = await weir.begin("demo");
    const started = performance.now();
    const reader = await weir.watch(attempt.id);
    for (const batch of range(1, 250)) {
      // Each batch is a new stage, so that only the cap holds any back.
      const lines = range(batch * 400 - 399, batch * 400).map((done) =>
        progress({ done, total: 100_000, stage: `s${batch}` }),
      );
      if (batch % 25 === 0) lines.splice(200, 0, partial(batch / 25));
      await attempt.report(...lines);
    }
    await attempt.complete();
    const events = await reader.end();
    const seconds = (performance.now() - started) / 1000;
    const sent = dataOf(events, "job.progress");
    // The first goes out at once, and the last whatever the rate.
    assert.ok(sent.length <= 25 * seconds + 2, `${sent.length} in ${seconds} s`);
    assertHas(sent.at(-1), { done: 100_000 });
    assert.deepEqual(dataOf(events, "job.partial_result"), range(1, 10));
  },
);

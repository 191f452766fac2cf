import {
  assert,
  assertStatus,
  keys,
  log,
  onEachStore,
  progress,
  question,
  sleep,
  startWeir,
  test,
} from "../support/index.mjs";

const timelineOf = async (api, id) => assertStatus(await api.get(`/v1/jobs/${id}/timeline`), 200);
const outline = ({ spans }) => spans.map((span) => span.reason ?? `${span.worker}: ${span.outcome}`);
const options = { types: { demo: {} }, settings: { "limits.running_jobs_per_user": 1 } };

onEachStore(
  "a timeline has each wait with its reason, and each attempt with its worker",
  options,
  async (weir) => {
    const { id } = await weir.submit("demo");
    await (await weir.claim("demo", { worker: "first" })).fail("no network", { retry: true });
    await (await weir.claim("demo", { worker: "second" })).report(question({ key: "sure", park: true }));
    assert.deepEqual(outline(await timelineOf(weir, id)).slice(-2), ["second: parked", "input"]);
    await weir.post(`/v1/jobs/${id}/input`, { key: "sure", data: true });
    await (await weir.claim("demo", { worker: "third" })).complete();

    const timeline = await timelineOf(weir, id);
    const expected = "queued,first: failed,backoff,queued,second: parked,input,queued,third: completed";
    assert.equal(outline(timeline).join(), expected);
    assert.equal(timeline.spans[1].message, "no network");
    assert.equal(timeline.attempts, 2);
    const job = await weir.job(id);
    const edges = [job.created_at, ...timeline.spans.map((span) => span.until)];
    assert.deepEqual(edges, [...timeline.spans.map((span) => span.from), job.finished_at]);
  },
);

onEachStore(
  "a timeline names the limit that holds a job now, to those who may read it",
  options,
  async (weir) => {
    await weir.begin("demo");
    const { id } = await weir.submit("demo");
    const timeline = await timelineOf(await weir.asUser("alice"), id);
    assert.deepEqual(outline(timeline), ["limits.running_jobs_per_user"]);
    assert.equal(timeline.spans[0].until, null);
    assertStatus(await (await weir.asUser("bob")).get(`/v1/jobs/${id}/timeline`), 404);
    assertStatus(await weir.as(keys.monitor).get(`/v1/jobs/${id}/timeline`), 403);
  },
);

onEachStore("progress ends a silence, and a heartbeat does not", options, async (weir) => {
  const attempt = await weir.begin("demo");
  await attempt.report(log("begun"));
  await attempt.report(progress({ percent: 1 }));
  const { last_report_at: from, started_at } = await weir.job(attempt.id);
  // Longer than all that came before, however slow the machine.
  const pause = Date.parse(from) - Date.parse(started_at) + 100;
  await sleep(pause);
  await attempt.report();
  await sleep(pause);
  await attempt.report(progress({ percent: 2 }));
  await attempt.complete();

  const { longest_silence: silence, now } = await timelineOf(weir, attempt.id);
  assert.ok(silence.ms >= 2 * pause - 2, `${silence.ms} ms`);
  assert.ok(silence.from >= from && silence.until <= now);
});

test("weir jobs show prints the timeline, with the worker's text made harmless", async (t) => {
  const weir = await startWeir(t, options);
  const { id } = await weir.submit("demo");
  await (await weir.claim("demo", { worker: "first" })).fail("no \x1b[2Jnetwork\n", { retry: true });
  await weir.claim("demo", { worker: "second" });

  const { code, stdout } = await weir.cli(["jobs", "show", id]);
  assert.equal(code, 0);
  assert.match(stdout, /^Longest silence +[\d.]+m?s, from \d{4}-/m);
  assert.match(
    stdout,
    /attempt 1 on first +failed: no .*network.*\n.*waited to retry\s[^]*attempt 2 on second +so far\n$/,
  );
  assert.ok(!stdout.includes("\x1b"));
  assert.equal(JSON.parse((await weir.cli(["jobs", "show", id, "--json"])).stdout).attempts, 2);
  const missing = await weir.cli(["jobs", "show", "nonesuch"]);
  assert.ok(missing.code !== 0 && missing.stderr.includes("nonesuch"));
});

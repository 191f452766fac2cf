import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  dataOf,
  eventually,
  lossless,
  partial,
  question,
  typesOf,
} from "../support/index.mjs";
import { checkpoint, eager, onEachFleetWith, sleeping, standingResults, take } from "./support.mjs";

const onEachFleet = onEachFleetWith({ demo: { public: true, ...eager } });
const checkpointsOf = async (api, id) =>
  assertStatus(await api.get(`/v1/jobs/${id}/checkpoints`), 200).checkpoints;

onEachFleet("each later claim has the newest value of each key, after a crash too", async (weir, other) => {
  const { id } = await weir.submit("demo");
  const first = await take(weir, "demo");
  assertHas(first, { checkpoints: {}, children: {} });
  await first.report(checkpoint("page", 1), checkpoint("page", 2), checkpoint("empty"));
  await first.through(other).report(checkpoint("page", { n: 3 }), checkpoint('é "/\\', [false]));
  await first.fail("again", { retry: true });
  await weir.restart({ signal: "SIGKILL" });

  const stored = { page: { n: 3 }, empty: null, 'é "/\\': [false] };
  const second = await take(other, "demo");
  assert.deepEqual(second.checkpoints, stored);
  await second.report(checkpoint("more", 0));
  await second.release();
  const third = assertStatus(await weir.post(`/v1/jobs/${id}/claim`), 200);
  assert.deepEqual(third.checkpoints, { ...stored, more: 0 });
  assert.equal((await weir.job(id)).checkpoint_count, 4);
});

onEachFleet("a value keeps its digits", async (weir) => {
  const value = '{"price":1.10,"id":123456789012345678901234567890}';
  const attempt = await weir.begin("demo");
  await attempt.report(`{"type":"job.checkpoint","data":{"key":"k","value":${value}}}`);
  await attempt.release();
  const claim = await weir.post("/v1/claims", { types: ["demo"], wait_ms: 10_000 });
  assert.ok(claim.text.includes(`"checkpoints":{"k":${value}}`), claim.text);
  assert.ok((await weir.get(`/v1/jobs/${attempt.id}/checkpoints`)).text.includes(value));
});

onEachFleet("a checkpoint is stored whole with its report, in order, and once", async (weir, other) => {
  const attempt = await weir.begin("demo");
  const report = [partial("a"), checkpoint("k", 1), partial("b")];
  assertStatus(await attempt.send(report, { batch: 1 }), 200);
  assertStatus(await attempt.through(other).send(report, { batch: 1 }), 200);
  assertStatus(await attempt.send([checkpoint("k", 2), "{not JSON"], { batch: 2 }), 400);
  await attempt.release();
  assertProblem(await attempt.send([checkpoint("k", 3)]), 409, "lease_lost");

  assert.deepEqual(await checkpointsOf(other, attempt.id), { k: 1 });
  assert.deepEqual(typesOf(lossless(await other.events(attempt.id))).slice(2), [
    "job.partial_result",
    "job.checkpoint",
    "job.partial_result",
    "job.retrying",
  ]);
});

onEachFleet("readers get a checkpoint's key, and a user token never gets its value", async (weir, other) => {
  const attempt = await weir.begin("demo");
  const alice = await other.asUser("alice");
  const jobToken = await other.asUser("alice", { job: attempt.id });
  const readers = [await alice.watch(attempt.id), await alice.watchUser("me", { format: "ndjson" })];
  await attempt.report(checkpoint("login", "hunter2"));
  for (const reader of readers)
    assert.deepEqual((await reader.event("job.checkpoint")).data, { key: "login" });
  assert.deepEqual(dataOf(await weir.events(attempt.id), "job.checkpoint"), [{ key: "login" }]);

  const late = await alice.watchUser("me");
  await late.event("job.snapshot");
  await attempt.fail("stop");
  const resumed = await alice.post(`/v1/jobs/${attempt.id}/retry`, { resume: true });
  const replies = [...readers, late, resumed, await alice.get("/v1/jobs")];
  for (const id of [attempt.id, assertStatus(resumed, 201).id]) {
    for (const path of ["", "/events", "/timeline"]) replies.push(await alice.get(`/v1/jobs/${id}${path}`));
    assertProblem(await alice.get(`/v1/jobs/${id}/checkpoints`), 403, "forbidden");
  }
  assertProblem(await jobToken.get(`/v1/jobs/${attempt.id}/checkpoints`), 403, "forbidden");
  for (const text of [...replies.map((reply) => reply.text), weir.logs]) assert.doesNotMatch(text, /hunter2/);
});

onEachFleet(
  "results up to the last checkpoint stand, however the attempt ended",
  { types: { brief: { ...eager, lease_ms: 3000, attempts: 10 } } },
  async (weir, other) => {
    const first = await weir.begin("brief");
    const reader = await other.watch(first.id);
    await first.report(partial("void"));
    await first.release();
    const second = await take(other, "brief");
    await second.report(partial(1), checkpoint("k", 1), partial(2), checkpoint("k", 2), partial("void"));
    await second.fail("again", { retry: true });
    await (await take(weir, "brief")).report(partial("void")); // Its lease runs out.
    const last = await take(other, "brief");
    await last.report(partial(3));
    await last.complete();

    const events = await reader.end();
    const { id } = events.findLast(({ type }) => type === "job.checkpoint");
    assert.deepEqual(
      dataOf(events, "job.retrying").map(({ reason, keep_through }) => [reason, keep_through]),
      [
        ["released", null],
        ["failed", id],
        ["lease_lost", id],
      ],
    );
    assert.deepEqual(standingResults(events), [1, 2, 3]);
  },
);

onEachFleet("a retry with resume has the checkpoints and the standing results", async (weir, other) => {
  const first = await weir.begin("demo");
  await first.report(partial(1), checkpoint("page", 1), partial("void"));
  await first.release();
  const second = await take(weir, "demo");
  await second.report(partial(2), checkpoint("page", 2), partial("void"));
  const retry = (body) => other.post(`/v1/jobs/${first.id}/retry`, body);
  assertProblem(await retry({ resume: true }), 409, "not_ended");
  await second.fail("for good");
  assertProblem(await retry({ resume: "yes" }), 400, "invalid_request", /resume/);

  const afresh = assertStatus(await retry(), 201);
  assertHas(await take(weir, "demo"), { id: afresh.id, checkpoints: {} });
  assert.deepEqual(standingResults(await weir.events(afresh.id)), []);

  const { id } = assertStatus(await retry({ resume: true, again: true }), 201);
  assertStatus(await weir.delete(`/v1/jobs/${first.id}`), 204);
  const dying = await take(weir, "demo");
  assertHas(dying, { id, checkpoints: { page: 2 } });
  await dying.report(partial("void"));
  await dying.release();
  const last = await take(other, "demo");
  await last.report(partial(3));
  assert.deepEqual(standingResults(await weir.events(id)), [1, 2, 3]);
});

onEachFleet(
  "a resumed job has the old one's notes and answers, and finishes its sleep",
  async (weir, other) => {
    const first = await weir.begin("demo");
    const noted = (note) => ({ type: "job.checkpoint", data: { key: "k", value: 1, note } });
    const notes = ["a", "b".repeat(20_000)];
    await first.report(...notes.map(noted), question({ key: "pay", park: true, state: "asked" }));
    assertStatus(await weir.post(`/v1/jobs/${first.id}/input`, { key: "pay", data: true }), 200);
    const until = new Date(Date.now() + 1500).toISOString();
    await (await take(weir, "demo")).report(sleeping({ until }));
    await weir.cancel(first.id);

    const heir = assertStatus(await other.post(`/v1/jobs/${first.id}/retry`, { resume: true }), 201);
    assertStatus(await weir.delete(`/v1/jobs/${first.id}`), 204);
    const resumed = await take(weir, "demo");
    assert.ok(resumed.job.started_at >= until, "it woke early");
    assertHas(resumed, { id: heir.id, notes });
    assert.equal(resumed.job.state, "asked");
    assertHas(resumed.job.questions[0], { key: "pay", answered: true, answer: true });
  },
);

onEachFleet("a bad key is refused with its line", async (weir) => {
  const attempt = await weir.begin("demo");
  for (const key of [undefined, "", 7, "a\nb", "a\u0000b", "k".repeat(257), "é".repeat(129)])
    assertProblem(
      await attempt.send([partial(1), checkpoint(key, 1)]),
      400,
      "invalid_request",
      /`key`.*line 2/,
    );
  await attempt.report(checkpoint("k".repeat(256), 1));
  assert.deepEqual(standingResults(await weir.events(attempt.id)), []);
});

onEachFleet(
  "past the limits on keys and bytes nothing is stored, and a value that is replaced makes room",
  { settings: { "limits.checkpoints_per_job": 3, "limits.checkpoint_bytes": "4KiB" } },
  async (weir, other) => {
    const attempt = await weir.begin("demo");
    const refusal = async (...lines) =>
      assertProblem(await attempt.through(other).send([partial("no"), ...lines]), 413, "too_large").limit;
    const large = "x".repeat(3000);
    await attempt.report(checkpoint("a", large), checkpoint("b", 1));
    await attempt.report(checkpoint("a", large), checkpoint("a", large));
    assert.equal(await refusal(checkpoint("c", 1), checkpoint("d", 1)), "limits.checkpoints_per_job");
    assert.equal(await refusal(checkpoint("b", large)), "limits.checkpoint_bytes");
    await attempt.report(checkpoint("a", 1), checkpoint("c", large));

    assert.deepEqual(await checkpointsOf(weir, attempt.id), { a: 1, b: 1, c: large });
    assert.deepEqual(standingResults(await weir.events(attempt.id)), []);
    assertHas(await weir.job(attempt.id), { status: "running", checkpoint_count: 3 });
  },
);

onEachFleet("an erased job leaves no checkpoint behind", async (weir) => {
  const attempt = await weir.begin("demo");
  await attempt.report(checkpoint("erased-key", 1));
  // pg_dump prints bytes in hexadecimal.
  const traces = new RegExp(`erased-key|${Buffer.from("erased-key").toString("hex")}`);
  if (weir.postgres) assert.match(await weir.postgres.dump(), traces);
  assertStatus(await weir.delete(`/v1/jobs/${attempt.id}`), 204);
  assertProblem(await weir.get(`/v1/jobs/${attempt.id}/checkpoints`), 404, "not_found");
  if (weir.redis) await eventually(async () => (await weir.redis.cli("keys", `*${attempt.id}*`)) === "");
  if (weir.postgres) await eventually(async () => !traces.test(await weir.postgres.dump()));
});

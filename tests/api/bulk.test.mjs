import { text } from "node:stream/consumers";
import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  completed,
  keys,
  log,
  onEachStore,
  range,
  startWeir,
  test,
} from "../support/index.mjs";

const types = { demo: {} };
const bulk = async (api, name, items) =>
  assertStatus(await api.post(`/v1/bulk/${name}`, { [name]: items }), 200).results;
const statuses = (results) => results.map(({ status }) => status);
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

onEachStore(
  "jobs submitted in bulk are answered one by one, and a repeat makes no more",
  { types },
  async (weir) => {
    const jobs = [
      { type: "demo", user: "ann", input: nested(128), idempotency_key: "a" },
      { type: "unknown", user: "ann" },
      { type: "demo", user: "ann", input: nested(129) },
      { type: "demo", user: "bob", input: "x".repeat(100_000), idempotency_key: "a" },
    ];
    const first = await bulk(weir.as(keys.app), "jobs", jobs);
    assert.deepEqual(statuses(first), [201, 404, 400, 201]);
    assertHas(first[1].body, { code: "unknown_type" });
    assertHas(first[3].body, { user: "bob", input: jobs[3].input });

    const second = await bulk(weir, "jobs", jobs);
    assert.deepEqual(statuses(second), [200, 404, 400, 200]);
    assert.equal(second[0].body.id, first[0].body.id);
    assert.equal((await weir.jobs()).length, 2);
  },
);

onEachStore(
  "bulk is no way round a limit",
  { types, settings: { "limits.pending_jobs_per_user": 3 } },
  async (weir) => {
    const results = await bulk(
      weir,
      "jobs",
      range(1, 8).map(() => ({ type: "demo", user: "ann" })),
    );
    assert.deepEqual(statuses(results).sort(), [201, 201, 201, 429, 429, 429, 429, 429]);
    assertHas(results.find(({ status }) => status === 429).body, { limit: "limits.pending_jobs_per_user" });
    assertProblem(
      await weir.post("/v1/bulk/jobs", { jobs: Array(1001).fill({}) }),
      400,
      "invalid_request",
      /1000/,
    );
    assertProblem(await weir.post("/v1/bulk/jobs", { jobs: [{}, 7] }), 400, "invalid_request", /jobs\[1\]/);
  },
);

onEachStore("reports in bulk are each stored whole, and once", { types }, async (weir) => {
  const [good, canceled, bad] = await Promise.all(range(1, 3).map(() => weir.begin("demo")));
  await weir.cancel(canceled.id);
  const report = ({ id, lease }, ...events) => ({ job: id, lease, batch: 1, events });
  const reports = [
    report(good, log("a\nb"), completed(1)),
    report(canceled, log("c")),
    report(bad, log("d"), {}),
  ];
  for (let round = 0; round < 2; round++) {
    assert.deepEqual(statuses(await bulk(weir.as(keys.worker), "reports", reports)), [200, 409, 400]);
  }
  const reported = async ({ id }) => (await weir.events(id)).slice(2).map(({ data }) => data);
  assert.deepEqual(await reported(good), ["a\nb", 1]);
  assert.deepEqual(await reported(bad), []);

  const twice = { reports: [report(bad, log("e")), report(bad, log("f"))] };
  assertProblem(await weir.post("/v1/bulk/reports", twice), 400, "invalid_request", /reports\[1\]/);
  assert.deepEqual(await reported(bad), []);
});

const trace = (digit) => `00-${digit.repeat(32)}-${digit.repeat(16)}-01`;

test("submits that are no backlog meet the limits of lone ones, and keep their own traces", async (t) => {
  const weir = await startWeir(t, { types });
  const send = async (jobs) =>
    assertStatus(await weir.post("/v1/bulk/jobs", { jobs, backlog: false }, { traceparent: trace("a") }), 200)
      .results;
  const limitsMet = (results) => new Set(results.map(({ body }) => body.limit).filter(Boolean));
  const flood = (user) => Array(1000).fill({ type: "demo", user });
  assert.deepEqual(limitsMet(await bulk(weir, "jobs", flood("ann"))), new Set());
  assert.ok(limitsMet(await send(flood("bob"))).has("limits.requests_per_user"));

  const wrong = { type: "demo", user: "cy", priority: "urgent" };
  const [traced, plain, refused] = await send([
    { type: "demo", user: "cy", traceparent: trace("b") },
    { type: "demo", user: "cy" },
    wrong,
  ]);
  assert.deepEqual([traced.body.traceparent, plain.body.traceparent ?? null], [trace("b"), null]);
  assert.deepEqual(refused.body, (await weir.post("/v1/jobs", wrong)).body);

  await weir.restart({ settings: { "limits.requests_per_user": "off" } });
  assert.deepEqual(limitsMet(await send(flood("dee"))), new Set(["limits.pending_jobs_per_user"]));
});

onEachStore(
  "a claim that goes with reports gets the slots that they free, and none for a refused one",
  { types, settings: { "limits.running_jobs_per_user": 3 } },
  async (weir) => {
    const running = await Promise.all(range(1, 3).map(() => weir.begin("demo")));
    await Promise.all(range(1, 5).map(() => weir.submit("demo")));
    const reports = running.map(({ id, lease }) => ({ job: id, lease, batch: 1, events: [completed()] }));
    const send = async (claim) =>
      assertStatus(await weir.as(keys.worker).post("/v1/bulk/reports", { reports, claim }), 200).results;

    await weir.cancel(running[2].id);
    const results = await send({ types: ["demo"], max: 3, worker: "w" });
    assert.deepEqual(statuses(results), [200, 200, 409, 200]);
    assert.deepEqual(
      results[3].body.claims.map(({ job }) => job.worker),
      ["w", "w"],
    );
    assert.deepEqual((await send({ types: ["demo"] }))[3].body, { claims: [] });
    assert.deepEqual(statuses(await send({ types: ["demo"], wait_ms: 1000 })), [200, 200, 409, 400]);
  },
);

test("answers in NDJSON name their items, and carry large payloads whole", async (t) => {
  const weir = await startWeir(t, { types });
  const jobs = [{ type: "demo", user: "ann", input: "x".repeat(100_000) }, { type: "unknown" }];
  const response = await weir.open("POST", "/v1/bulk/jobs", {
    body: { jobs },
    headers: { accept: "application/x-ndjson" },
  });
  const lines = (await text(response)).trimEnd().split("\n");
  const [first, second] = lines.map((line) => JSON.parse(line)).sort((a, b) => a.index - b.index);
  assert.deepEqual([first.index, first.status, first.body.input], [0, 201, jobs[0].input]);
  assertHas(second, { index: 1, status: 400 });
});

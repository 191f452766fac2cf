import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  dataOf,
  eventually,
  failed,
  keys,
  range,
  unlimited,
} from "../support/index.mjs";
import {
  assertDemand,
  assertNoClaim,
  awaiting,
  children,
  completeAll,
  day,
  eager,
  hour,
  onEachFleetWith,
  pendingFor,
  sleeping,
  take,
  takeAll,
} from "./support.mjs";

const onEachFleet = onEachFleetWith({
  demo: { public: true },
  pair: { concurrency: 2 },
  keyed: { concurrency_per_key: 1, ...eager },
});

/** Submits so many jobs one after another, with the fields that `fieldsOf(n)` gives. */
async function submitMany(api, type, count, fieldsOf = (n) => ({ user: `user${n}` })) {
  const jobs = [];
  for (const n of range(1, count)) jobs.push(await api.submit(type, fieldsOf(n)));
  return jobs;
}

/** Eight workers claim at the same moment, on both replicas. */
async function scramble(replicas, type) {
  const claims = range(1, 8).map((n) => takeAll(replicas[n % 2], type, { max: 3, wait_ms: 300 }));
  return (await Promise.all(claims)).flat();
}

async function bulk(api, jobs) {
  return assertStatus(await api.as(keys.app).post("/v1/bulk/jobs", { jobs }), 200).results;
}

onEachFleet(
  "concurrency holds across users, replicas, every way to claim, and a crash",
  async (weir, other) => {
    await submitMany(weir, "pair", 6);
    const running = await scramble([weir, other], "pair");
    assert.equal(running.length, 2);
    await weir.restart({ signal: "SIGKILL" });
    const [held] = await weir.jobs({ status: "pending" });
    await pendingFor(other, held.id, "concurrency");
    assertStatus(await other.post(`/v1/jobs/${held.id}/claim`), 429);
    assert.equal(
      (await other.post("/v1/jobs", { type: "pair", user: "x", claim: true })).body.lease,
      undefined,
    );
    await assertNoClaim(weir, "pair");
    await assertDemand(other, "pair", { pending: 0, running: 2, needed: 2 });

    const free = await weir.submit("demo", { user: held.user });
    assert.equal((await take(other, ["pair", "demo"])).id, free.id);
  },
);

onEachFleet("however a run ends, a waiting worker gets its place", async (weir, other) => {
  await weir.declare("single", { concurrency: 1, lease_ms: 1000 });
  const endings = [
    (attempt) => attempt.complete(),
    (attempt) => attempt.fail("later", { retry: true, delay_ms: hour }),
    (attempt) => attempt.report(sleeping({ for_ms: hour })),
    (attempt) => attempt.report(awaiting(children(1, "demo"))),
    (attempt) => weir.cancel(attempt.id),
    (attempt) => weir.delete(`/v1/jobs/${attempt.id}`),
    (attempt) => weir.delete(`/v1/users/${attempt.job.user}`),
    (attempt) => attempt.release(),
    () => {}, // The lease runs out.
  ];
  await submitMany(weir, "single", endings.length + 1);
  let attempt = await take(weir, "single");
  for (const end of endings) {
    const [[next]] = await Promise.all([
      takeAll(other, "single", { wait_ms: 20_000 }),
      end(attempt.through(weir)),
    ]);
    assert.ok(next, `no job came after ${end}`);
    attempt = next;
  }
});

onEachFleet("a new concurrency applies to the jobs that are there", async (weir, other) => {
  await submitMany(weir, "pair", 5);
  const running = [await take(weir, "pair"), await take(weir, "pair")];
  await weir.declare("pair", { concurrency: 3 });
  running.push(await take(other, "pair"));
  await weir.declare("pair", { concurrency: 1 });
  await completeAll(weir, running.slice(1));
  await assertNoClaim(weir, "pair");
  await running[0].complete();
  await take(other, "pair");
});

onEachFleet(
  "the jobs of one key run in order, through retries, and hold up no other key",
  async (weir, other) => {
    const line = await submitMany(weir, "keyed", 5, (n) => ({ user: `user${n}`, concurrency_key: "a" }));
    assert.equal(line[0].concurrency_key, "a");
    const free = [
      await other.submit("keyed", { user: "user2", concurrency_key: "b" }),
      ...(await submitMany(other, "keyed", 2)),
    ];
    await assertDemand(other, "keyed", { pending: 4 });
    const running = await scramble([weir, other], "keyed");
    assert.deepEqual(running.map(({ id }) => id).sort(), [line[0], ...free].map(({ id }) => id).sort());
    await pendingFor(other, line[1].id, "concurrency_per_key");
    assert.notEqual((await other.post(`/v1/jobs/${line[1].id}/claim`)).status, 200);

    await running.find(({ id }) => id === line[0].id).fail("again", { retry: true, delay_ms: 200 });
    await other.cancel(line[1].id);
    assertStatus(await other.delete(`/v1/jobs/${line[3].id}`), 204);
    await weir.restart({ signal: "SIGKILL" });
    for (const { id } of [line[0], line[2], line[4]]) {
      const attempt = await take(other, "keyed");
      assert.equal(attempt.id, id);
      await assertNoClaim(weir, "keyed", { wait_ms: 0 });
      await attempt.complete();
    }
  },
);

onEachFleet(
  "concurrency_per_key above 1 lets so many run",
  { types: { keyed: { concurrency_per_key: 2 } } },
  async (weir, other) => {
    await submitMany(weir, "keyed", 5, (n) => ({ user: `user${n}`, concurrency_key: "a" }));
    const running = await scramble([weir, other], "keyed");
    assert.equal(running.length, 2);
    await running[1].complete();
    await take(other, "keyed");
    await assertNoClaim(weir, "keyed");
  },
);

onEachFleet(
  "a rate holds across replicas and a crash, and says so",
  { types: { rare: { rate: { starts: 3, per_ms: hour } } } },
  async (weir, other) => {
    await submitMany(weir, "rare", 6);
    const started = await scramble([weir, other], "rare");
    assert.equal(started.length, 3);
    await completeAll(weir, started);
    await weir.restart({ signal: "SIGKILL" });
    await assertNoClaim(weir, "rare");
    const [held] = await weir.jobs({ status: "pending" });
    await pendingFor(other, held.id, "rate");
    assertStatus(await other.post(`/v1/jobs/${held.id}/claim`), 429);
    await assertDemand(other, "rare", { pending: 0, held: 3, needed: 0 });
  },
);

onEachFleet(
  "workers that wait get jobs at the rate, and claims that find no job use none of it",
  { types: { paced: { rate: { starts: 2, per_ms: 400 } } } },
  async (weir, other) => {
    await weir.declare("rare", { rate: { starts: 1, per_ms: hour } });
    await assertNoClaim(weir, "rare");
    await weir.submit("rare");
    await take(other, "rare");

    await submitMany(weir, "paced", 6);
    const began = Date.now();
    const claim = (n) => takeAll(n % 2 ? weir : other, "paced", { wait_ms: 20_000 });
    const starts = await Promise.all(range(1, 6).map(async (n) => [await claim(n), Date.now() - began]));
    assert.equal(starts.flatMap(([attempts]) => attempts).length, 6);
    const times = starts.map(([, time]) => time).sort((a, b) => a - b);
    assert.ok(times[2] >= 400 && times[4] >= 800, `they started after ${times} ms`);
  },
);

onEachFleet(
  "a type's backoff replaces the default, and a worker's delay_ms replaces both",
  { types: { slow: { attempts: 9, backoff: { first_ms: 20, max_ms: 100, factor: 4 } } } },
  async (weir, other) => {
    let attempt = await weir.begin("slow");
    for (const delay_ms of [undefined, undefined, undefined, 0, 300]) {
      const sent = Date.now();
      await attempt.fail("again", { retry: true, delay_ms });
      attempt = await take(other, "slow");
      assert.ok(Date.now() - sent >= (delay_ms ?? 0), "it came early");
    }
    for (const delay_ms of [-1, "soon", 367 * day]) {
      const reply = await attempt.send([failed({ message: "m", retry: true, delay_ms })]);
      assertProblem(reply, 400, "invalid_request", /delay_ms/);
    }
    await attempt.fail("again", { retry: true, delay_ms: hour });
    await pendingFor(weir, attempt.id, "backoff");

    const delays = dataOf(await weir.events(attempt.id), "job.retrying").map(({ delay_ms }) => delay_ms);
    assert.deepEqual(delays.slice(3), [0, 300, hour]);
    for (const [index, full] of [20, 80, 100].entries())
      assert.ok(delays[index] >= full / 2 && delays[index] <= Math.min(100, 1.5 * full), `${delays}`);
  },
);

onEachFleet(
  "a unique_key gives the user's unfinished job of that type, even in a race",
  async (weir, other) => {
    const body = { type: "demo", user: "alice", unique_key: "k" };
    const replies = await Promise.all(
      range(1, 8).map((n) => (n % 2 ? weir : other).post("/v1/jobs", { ...body, input: n })),
    );
    assert.deepEqual(replies.map(({ status }) => status).sort(), [...Array(7).fill(200), 201]);
    const [{ id, unique_key }, ...twins] = await weir.jobs();
    assert.deepEqual([unique_key, twins], ["k", []]);
    for (const reply of replies) assert.equal(reply.body.id, id);

    const attempt = await take(weir, "demo");
    const repeated = assertStatus(await other.post("/v1/jobs", { ...body, claim: true }), 200);
    assertHas(repeated, { id, status: "running", lease: undefined });
    await attempt.report(sleeping({ for_ms: hour }));
    const [inBulk] = await bulk(other, [body]);
    assert.deepEqual([inBulk.status, inBulk.body.id], [200, id]);
    for (const change of [{ user: "bob" }, { tenant: "acme" }, { type: "pair" }, { unique_key: "l" }])
      assertStatus(await other.post("/v1/jobs", { ...body, ...change }), 201);

    await weir.cancel(id);
    const second = await other.submit("demo", body);
    assertStatus(await weir.delete(`/v1/jobs/${id}`), 204);
    assertHas(assertStatus(await weir.post("/v1/jobs", body), 200), { id: second.id });
    assertStatus(await weir.delete(`/v1/jobs/${second.id}`), 204);
    await other.submit("demo", body);
  },
);

onEachFleet(
  "a pause stops claims but not submits, through a crash and a worker's start",
  async (weir, other) => {
    const running = await weir.begin("demo");
    for (const api of [weir.as(keys.worker), await weir.asUser("alice")])
      assertProblem(await api.post("/v1/types/demo/pause"), 403, "forbidden");
    assertStatus(await weir.post("/v1/types/nothing/pause"), 404);
    assertHas(assertStatus(await weir.as(keys.app).post("/v1/types/demo/pause"), 200), { paused: true });
    const { id } = await other.submit("demo");
    await assertNoClaim(other, "demo");
    await running.complete();

    await weir.restart({ signal: "SIGKILL" });
    assertHas(await weir.as(keys.worker).declare("demo", { version: 1, description: "new" }), {
      paused: true,
    });
    await assertNoClaim(weir, "demo");
    assert.notEqual((await weir.post(`/v1/jobs/${id}/claim`)).status, 200);
    await pendingFor(other, id, "paused");
    await assertDemand(other, "demo", { pending: 0, held: 1, needed: 0 });

    const waiting = takeAll(other, "demo", { wait_ms: 20_000 });
    await assertNoClaim(other, "demo");
    assertHas(assertStatus(await weir.post("/v1/types/demo/resume"), 200), { paused: false });
    assert.equal((await waiting)[0]?.id, id);
  },
);

onEachFleet("a type of the settings file can be paused", { config: "[types.fixed]" }, async (weir, other) => {
  assertStatus(await weir.post("/v1/types/fixed/pause"), 200);
  const { id } = await weir.submit("fixed");
  await weir.restart();
  await assertNoClaim(weir, "fixed");
  assertStatus(await other.post("/v1/types/fixed/resume"), 200);
  assert.equal((await take(weir, "fixed")).id, id);
});

onEachFleet("a bad field of flow is refused by name", async (weir) => {
  for (const definition of [
    { concurrency: 0 },
    { concurrency: "2" },
    { concurrency_per_key: -1 },
    { rate: 5 },
    { rate: { starts: 0, per_ms: 1000 } },
    { rate: { starts: 1 } },
    { backoff: { first_ms: -1 } },
    { backoff: { factor: 0.5 } },
    { backoff: { first_ms: 100, max_ms: 10 } },
  ]) {
    const cause = new RegExp(
      JSON.stringify(definition)
        .match(/[a-z_]+/g)
        .join("|"),
    );
    assertProblem(await weir.put("/v1/types/bad", definition), 400, "invalid_request", cause);
  }
  assertStatus(await weir.get("/v1/types/bad"), 404);
  for (const field of ["concurrency_key", "unique_key"]) {
    for (const value of [7, "k".repeat(5000)]) {
      const reply = await weir.post("/v1/jobs", { type: "keyed", user: "alice", [field]: value });
      assertProblem(reply, 400, "invalid_request", new RegExp(field));
    }
  }
});

onEachFleet(
  "a tenant with twenty users gets no more turns than a tenant with one",
  { settings: unlimited },
  async (weir, other) => {
    const jobOf = (tenant, user) => ({ type: "demo", tenant, user });
    await bulk(weir, [
      ...range(1, 100).map((n) => jobOf("large", `user${n % 20}`)),
      ...range(1, 100).map(() => jobOf("small", "only")),
    ]);
    const started = [];
    while (started.length < 80) started.push((await take(started.length % 2 ? weir : other, "demo")).job);
    const ofLarge = started.filter(({ tenant }) => tenant === "large");
    assert.ok(Math.abs(ofLarge.length - 40) <= 2, `the large tenant got ${ofLarge.length} of 80`);
    assert.equal(new Set(ofLarge.map(({ user }) => user)).size, 20);
  },
);

onEachFleet("no tenant gets two turns in a row while others wait", { settings: unlimited }, async (weir) => {
  const tenants = ["large", "small", "third"];
  await bulk(
    weir,
    tenants.flatMap((tenant) => Array(10).fill({ type: "demo", tenant, user: "only" })),
  );
  const served = [];
  while (served.length < 24) served.push((await take(weir, "demo")).job.tenant);
  assert.deepEqual(
    served.filter((tenant, index) => tenant === served[index - 1]),
    [],
    served.join(),
  );
  assert.deepEqual(new Set(served.slice(0, 6)), new Set(tenants));
});

onEachFleet("2,000 jobs get in for one user, who can go on as before", async (weir, other) => {
  const thousand = range(1, 1000).map((input) => ({ type: "demo", user: "alice", input }));
  for (const api of [weir, other])
    assert.deepEqual((await bulk(api, thousand)).filter(({ status }) => status !== 201).slice(0, 1), []);

  const alice = await other.asUser("alice");
  await Promise.all(range(1, 20).map(() => alice.jobs({ limit: 1 })));
  await alice.submit("demo");
  const [urgent, different] = [await weir.submit("demo", { priority: "high" }), await weir.submit("pair")];
  assert.equal((await take(other, "demo")).id, urgent.id);
  assert.equal((await take(other, "pair")).id, different.id);
  await eventually(async () => (await takeAll(weir, "demo"))[0]?.job.input);
});

for (const limit of ["limits.pending_jobs_per_user", "limits.backlog_jobs_per_user"]) {
  onEachFleet(`an operator's ${limit} holds in bulk`, { settings: { [limit]: 100 } }, async (weir) => {
    const results = await bulk(weir, Array(150).fill({ type: "demo", user: "alice" }));
    const refusals = results.filter(({ status }) => status !== 201);
    assert.deepEqual(
      refusals.map(({ status, body }) => [status, body.limit]),
      Array(50).fill([429, limit]),
    );
  });
}

onEachFleet("jobs with one key that are submitted in bulk run in the order of the list", async (weir) => {
  const jobs = range(1, 100).map((input) => ({ type: "keyed", user: "alice", concurrency_key: "k", input }));
  await bulk(weir, jobs);
  for (const { input } of jobs) {
    const attempt = await take(weir, "keyed");
    assert.equal(attempt.job.input, input);
    await attempt.complete();
  }
});

onEachFleet("jobs that a back end lines up behind a key keep out none of their user's", async (weir) => {
  await submitMany(weir.as(keys.app), "keyed", 101, () => ({ concurrency_key: "k" }));
  await (await weir.asUser("alice")).submit("demo");
  assertHas((await take(weir, "demo")).job, { user: "alice" });
});

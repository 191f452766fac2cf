import {
  assert,
  assertHas,
  assertStatus,
  eventually,
  onEachSharedStore,
  onEachStore,
  question,
  range,
  sleep,
  startReplicas,
  unlimited,
} from "../support/index.mjs";

const reasonOf = async (api, { id }) => (await api.job(id)).pending_reason;
const untilAdvised = (weir, expected) =>
  eventually(async () => {
    assertHas(assertStatus(await weir.get("/v1/scale"), 200).workers.demo, expected);
    return true;
  });

onEachStore(
  "a pending job says what it waits for, to its user and in a list",
  { types: { idle: {}, busy: {}, held: {} }, settings: { "limits.running_jobs_per_user": 1 } },
  async (weir) => {
    const alice = await weir.asUser("alice");
    await weir.begin("busy", { user: "bob" });
    const [idle, busy, held] = [
      await weir.submit("idle"),
      await weir.submit("busy"),
      await weir.submit("held", { user: "bob" }),
    ];
    await eventually(async () => (await reasonOf(alice, idle)) === "no_worker", { interval: 250 });
    await sleep(200);
    assert.deepEqual(
      Object.fromEntries((await weir.jobs({ status: "pending" })).map((job) => [job.id, job.pending_reason])),
      { [idle.id]: "no_worker", [busy.id]: "queued", [held.id]: "limits.running_jobs_per_user" },
    );
    assertHas((await alice.get(`/v1/jobs/${idle.id}/timeline`)).body.spans.at(-1), { reason: "no_worker" });
  },
);

onEachSharedStore("a worker at one replica is known to the others", async (store, t) => {
  const [here, there] = await startReplicas(t, store, 2);
  await here.declare("demo");
  const [, second] = [await here.submit("demo"), await here.submit("demo")];
  await eventually(async () => (await reasonOf(here, second)) === "no_worker", { interval: 250 });
  await (await there.claim("demo")).complete();
  await sleep(600);
  await eventually(async () => (await reasonOf(here, second)) === "queued");
});

onEachStore(
  "a job that would wait for a withdrawn tool ends, and says so",
  { settings: unlimited },
  async (weir) => {
    const offer = async (types) => assertStatus(await weir.put("/v1/bridges/a", { server: "a", types }), 200);
    await offer({ gone: {}, back: {} });
    const [retried, released, parked, finished] = await Promise.all(
      range(1, 4).map(() => weir.begin("gone")),
    );
    await offer({});
    await offer({ back: {} });
    const revived = await weir.submit("back");

    await retried.fail("try later", { retry: true });
    await released.release();
    await parked.report(question({ key: "ok", park: true }));
    await finished.complete();
    for (const { id } of [retried, released, parked]) {
      assertHas((await weir.jobWhen(id, "failed")).error, { reason: "tool_removed" });
    }
    assertHas(await weir.job(revived.id), { status: "pending" });
  },
);

onEachStore(
  "a waiting claim hears of a type that Weir lacks, unless it was deleted on purpose",
  { types: { known: {}, deleted: {} } },
  async (weir) => {
    await weir.delete("/v1/types/deleted");
    const reply = await weir.post("/v1/claims", { types: ["known", "deleted", "lost"], wait_ms: 30_000 });
    assert.deepEqual(assertStatus(reply, 200), { claims: [], undeclared: ["lost"] });
  },
);

onEachStore(
  "/v1/scale asks for no worker that would get nothing",
  { types: { demo: {} }, settings: { "limits.running_jobs_per_tenant": 3 } },
  async (weir) => {
    const submit = (count, fields) => Promise.all(range(1, count).map(() => weir.submit("demo", fields)));
    await submit(40, { user: "ann" });
    await untilAdvised(weir, { pending: 5, held: 35, desired: 5 });

    assert.equal((await weir.claims("demo", { max: 50 })).length, 5);
    await untilAdvised(weir, { pending: 0, held: 35, running: 5, needed: 5 });

    await Promise.all([
      submit(4, { user: "bob", tenant: "acme" }),
      submit(4, { user: "cat", tenant: "acme" }),
    ]);
    await untilAdvised(weir, { pending: 3, held: 40, needed: 8 });
  },
);

onEachStore(
  "/v1/scale does not offer one user's slots to each of several types",
  { types: { demo: {}, other: {} }, settings: { "limits.running_jobs_per_user": 6 } },
  async (weir) => {
    for (const type of ["demo", "other"]) await Promise.all(range(1, 10).map(() => weir.submit(type)));
    await untilAdvised(weir, { pending: 3, held: 7 });
  },
);

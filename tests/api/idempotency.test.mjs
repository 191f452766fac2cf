import {
  assert,
  assertProblem,
  assertStatus,
  keys,
  onEachStoreWith,
  range,
  RawSocket,
  requestText,
} from "../support/index.mjs";

const onEachStore = onEachStoreWith({ types: { demo: {} } });
const order = { type: "demo", user: "alice", input: { n: 1 } };
const submit = (weir, body = order) => weir.post("/v1/jobs", body, { "idempotency-key": "order-1" });

onEachStore(
  "the same key gets the same reply, even after the job has ended and Weir has restarted",
  async (weir) => {
    const first = assertStatus(await submit(weir), 201);
    await (await weir.claim("demo")).complete();
    await weir.restart();
    assert.deepEqual(assertStatus(await submit(weir), 200), first);
    assert.equal((await weir.jobs()).length, 1);
  },
);

onEachStore("the same key with another body is refused", async (weir) => {
  await submit(weir);
  for (const change of [{ input: { n: 2 } }, { priority: "low" }, { claim: true }]) {
    assertProblem(await submit(weir, { ...order, ...change }), 422, "idempotency_mismatch");
  }
});

onEachStore("a key belongs to one user of one tenant", async (weir) => {
  for (const who of [{}, { user: "bob" }, { tenant: "acme" }])
    assertStatus(await submit(weir, { ...order, ...who }), 201);
});

onEachStore("a key is free again once its job is erased", async (weir) => {
  const first = assertStatus(await submit(weir), 201);
  await weir.delete(`/v1/jobs/${first.id}`);
  assert.notEqual(assertStatus(await submit(weir), 201).id, first.id);
});

onEachStore("simultaneous submissions with one key make one job", async (weir) => {
  const replies = await Promise.all(range(1, 12).map(() => submit(weir)));
  assert.deepEqual(replies.map((reply) => reply.status).sort(), [...Array(11).fill(200), 201]);
  assert.equal(new Set(replies.map((reply) => reply.body.id)).size, 1);
});

onEachStore("a repeated submission with claim gets the same lease", async (weir) => {
  const first = assertStatus(await submit(weir, { ...order, claim: true }), 201);
  assert.ok(first.lease);
  assert.deepEqual(assertStatus(await submit(weir, { ...order, claim: true }), 200), first);
});

onEachStore("a caller cut off before the reply submits again, and the job runs once", async (weir, t) => {
  const headers = { Authorization: `Bearer ${keys.app}`, "Idempotency-Key": "order-1" };
  const raw = await RawSocket.open(t, weir.url);
  await raw.write(requestText("POST", "/v1/jobs", headers, JSON.stringify(order)));
  raw.socket.destroy();

  const { id } = (await submit(weir)).body;
  const attempt = await weir.claim("demo");
  await attempt.complete();
  assert.equal(attempt.id, id);
  assert.deepEqual(await weir.claims("demo", { wait_ms: 200 }), []);
  assert.equal((await weir.jobs()).length, 1);
});

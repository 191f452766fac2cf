import {
  assert,
  assertHas,
  assertStatus,
  dataOf,
  eventually,
  onEachSharedStore,
  partial,
  progress,
  range,
  sleep,
  startWeir,
  test,
} from "../support/index.mjs";
import {
  assertRpcError,
  connect,
  grantOf,
  problemOf,
  RawClient,
  textOf,
  withEachClient,
} from "./support.mjs";

const count = { type: "object", properties: { count: { type: "integer" } }, required: ["count"] };
const types = {
  slow: { public: true },
  typed: { public: true, output_schema: count },
  prompt: { public: true, reply: "at_once" },
  single: { public: true, reply: "at_once", max_active_per_user: 1 },
};
const startWith = (settings) => (t) => startWeir(t, { types, settings });
const start = startWith({ "mcp.reply_within": "300ms" });

withEachClient(
  "a job that outlasts its call is handed off, and weir_wait gets the rest",
  start,
  async (client, weir) => {
    const handOff = await client.call("slow");
    const { id: job, cursor } = grantOf(handOff);
    assert.ok(!handOff.isError);
    assert.ok(textOf(handOff).includes(`weir_wait with {"job":"${job}","cursor":"${cursor}"}`));
    assertHas(handOff.structuredContent, { job, cursor, status: "pending" });

    const attempt = await weir.claim("slow");
    await attempt.report(partial("a"), partial("b"), progress({ percent: 40, message: "Ranking" }));
    const first = await client.call("weir_wait", { job, cursor });
    assertHas(first.structuredContent, { status: "running", partial_results: ["a", "b"] });
    assert.match(textOf(first), /running, 40%: Ranking[^]*\["a","b"\]/);

    const quiet = await client.call("weir_wait", { job, cursor: grantOf(first).cursor, wait_ms: 3_600_000 });
    assert.deepEqual(quiet.structuredContent.partial_results, []);

    await attempt.report(partial("c"));
    await attempt.complete({ count: 3 });
    const last = await client.call("weir_wait", { job, cursor: grantOf(quiet).cursor });
    assert.deepEqual(last.structuredContent, { count: 3 });
    assert.equal(textOf(last), '{"count":3}\nNew partial results: ["c"]');
    assert.equal(grantOf(last).status, "completed");
  },
);

withEachClient(
  "a tool with an output schema hands off in a form that clients accept",
  start,
  async (client) => {
    await client.listTools();
    const handOff = await client.call("typed");
    assertHas(handOff, { isError: true, structuredContent: undefined });
    assert.match(textOf(handOff), /not a failure.*weir_wait/);
  },
);

withEachClient(
  "with no hand-off, a silent job's call is kept alive past the client's timer",
  startWith({ "mcp.reply_within": "off", "mcp.progress_keepalive": "100ms" }),
  async (client, weir) => {
    const seen = [];
    const options = {
      timeout: 2000,
      resetTimeoutOnProgress: true,
      onprogress: (each) => seen.push(each.progress),
    };
    const [result] = await Promise.all([
      client.call("slow", {}, options),
      weir.claim("slow").then((attempt) => sleep(3000).then(() => attempt.complete("at last"))),
    ]);
    assert.equal(textOf(result), '"at last"');
    assert.ok(seen.length > 1 && seen.every((value, i) => i === 0 || value > seen[i - 1]), `${seen}`);
  },
);

test("a client with a hard time limit gets the outcome of a job that takes longer", async (t) => {
  const weir = await start(t);
  const client = await connect(t, weir, "sdk");
  const limit = { timeout: 2500 };
  let result = await client.call("slow", {}, limit);
  const work = weir.claim("slow").then((attempt) => sleep(3000).then(() => attempt.complete({ count: 1 })));
  while (result.structuredContent.next) {
    const { job, cursor } = result.structuredContent;
    result = await client.call("weir_wait", { job, cursor }, limit);
  }
  await work;
  assert.deepEqual(result.structuredContent, { count: 1 });
  assert.equal((await weir.jobs()).length, 1);
});

test("weir_wait returns at the job's end, pages its partial results, and voids those of a failed attempt", async (t) => {
  const weir = await startWith({ "mcp.reply_within": "10m" })(t);
  const client = await connect(t, weir, "modern");
  const job = grantOf(await client.call("prompt")).id;
  const failing = await weir.claim("prompt");
  await failing.report(partial("void"));
  await failing.release();
  const attempt = await weir.claim("prompt");
  const pieces = range(1, 5).map((n) => `${n}`.repeat(30_000));
  await attempt.report(...pieces.map(partial));

  const pages = [];
  for (let cursor; pages.length < 3; cursor = pages.at(-1).cursor)
    pages.push((await client.call("weir_wait", { job, cursor, wait_ms: 0 })).structuredContent);
  assert.deepEqual(
    pages.map((page) => page.partial_results),
    [pieces.slice(0, 2), pieces.slice(2, 4), pieces.slice(4)],
  );
  assert.ok(pages[0].restarted && !pages[1].restarted);

  const waiting = client.call("weir_wait", { job, cursor: pages[2].cursor });
  await attempt.fail("Out of flour");
  assertHas(await waiting, { isError: true, content: [{ type: "text", text: "Out of flour" }] });
  assert.match(textOf(await client.call("weir_wait", { job, cursor: "soon" })), /`cursor`/);
});

test("giving up a wait leaves the job alone; weir_cancel ends it; only its owner can do either", async (t) => {
  const weir = await startWith({})(t);
  const [alice, bob] = [await connect(t, weir, "modern"), await connect(t, weir, "sdk", { user: "bob" })];
  const [job, later] = [grantOf(await alice.call("prompt")).id, grantOf(await alice.call("prompt")).id];
  await assert.rejects(alice.call("weir_wait", { job }, { timeout: 200 }));
  for (const tool of ["weir_wait", "weir_cancel"])
    assert.equal(problemOf(await bob.call(tool, { job })).status, 404);
  assert.deepEqual((await bob.call("weir_jobs")).structuredContent, { jobs: [] });
  assert.equal((await weir.job(job)).status, "pending");

  assert.equal((await alice.call("weir_cancel", { job })).structuredContent.status, "canceled");
  const list = async (query) => (await alice.call("weir_jobs", query)).structuredContent;
  const page = await list({ limit: 1 });
  assertHas(page.jobs[0], { job: later, type: "prompt", status: "pending" });
  assertHas((await list({ after: page.next })).jobs[0], { job, status: "canceled" });
  assert.equal((await list({ status: "pending" })).jobs.length, 1);
});

test("a hand-off's token reads that one job, from any page, and does nothing else", async (t) => {
  const weir = await start(t);
  const client = await connect(t, weir, "legacy");
  const [grant, other] = [grantOf(await client.call("prompt")), grantOf(await client.call("prompt"))];
  assert.equal(grant.url, weir.url);
  const query = { token: grant.token, after: grant.cursor };
  const page = await weir.as().get(`/v1/jobs/${grant.id}/events`, query, { origin: "https://view.example" });
  assert.equal(dataOf(page.body.events, "job.queued").length, 1);
  assert.equal(page.headers["access-control-allow-origin"], "*");
  const view = weir.as(grant.token);
  assertStatus(await view.get(`/v1/jobs/${other.id}`), 404);
  assertStatus(await view.post(`/v1/jobs/${grant.id}/cancel`), 403);
  assert.equal((await new RawClient(view).request("tools/list")).status, 403);
});

test("a deferred job is handed off at once, with a link for the user", async (t) => {
  const deferring = { slow: { public: true, on_full: "defer" } };
  const weir = await startWeir(t, { types: deferring, settings: { "limits.pending_jobs": 1 } });
  await weir.submit("slow", { user: "bob" });
  const handOff = await (await connect(t, weir, "sdk")).call("slow");
  const link = grantOf(handOff).result_url;
  assert.ok(textOf(handOff).includes(link));
  assert.equal((await fetch(link)).ok, true);
});

test("an overloaded replica hands off its calls, old and new", async (t) => {
  const weir = await startWith({ "mcp.reply_within": "off" })(t);
  const client = await connect(t, weir, "modern");
  const call = client.call("slow");
  const attempt = await weir.claim("slow");
  assertStatus(await weir.put("/v1/load", { level: "overloaded" }), 200);
  assert.equal(grantOf(await call).id, attempt.id);
  assert.equal(grantOf(await client.call("slow")).status, "pending");
  assert.equal((await weir.job(attempt.id)).status, "running");
});

withEachClient("a limit is a result that names the job to wait for", start, async (client) => {
  const { id } = grantOf(await client.call("single"));
  const refusal = await client.call("single");
  assert.ok(refusal.isError && textOf(refusal).includes(`Job ${id} is unfinished`));
  assertHas(problemOf(refusal), { status: 429, limit: "types.single.max_active_per_user" });
});

test("past the limit on waiting calls, a call is refused before it starts a job", async (t) => {
  const weir = await startWith({ "limits.mcp_calls_per_user": 1 })(t);
  const client = await connect(t, weir, "sdk");
  const call = client.call("slow");
  const attempt = await weir.claim("slow");
  assert.equal(problemOf(await client.call("slow")).limit, "limits.mcp_calls_per_user");
  assert.equal((await weir.jobs()).length, 1);
  await attempt.complete();
  await call;
  assert.ok(!(await client.call("weir_wait", { job: attempt.id })).isError);
});

test("past the request rate, nothing gets HTTP 429, and a cancel still works", async (t) => {
  const weir = await startWith({ "limits.requests_per_user": "1/m" })(t);
  const client = new RawClient(await weir.asUser("alice"));
  const job = grantOf(await client.call("prompt")).id;
  const refusal = await eventually(async () => (await client.call("weir_jobs"))._meta["dev.weir/problem"]);
  assert.equal(refusal.limit, "limits.requests_per_user");
  assert.ok(assertRpcError(await client.request("tools/list"), 200, 429).data.retry_after_ms > 0);
  await client.result("server/discover");
  assert.equal((await client.call("weir_cancel", { job })).structuredContent.status, "canceled");
});

onEachSharedStore(
  "with the store down, clients connect and are told why; a call in flight carries on",
  { own: true },
  async (store, t) => {
    const weir = await startWeir(t, { types, store: store.url, settings: { "mcp.reply_within": "off" } });
    const client = await connect(t, weir, "legacy");
    const raw = new RawClient(await weir.asUser("alice"));
    const call = client.call("slow");
    const attempt = await weir.claim("slow");

    await store.stop("SIGKILL");
    assertHas(problemOf(await client.call("slow")), { status: 503, code: "store_unavailable" });
    await assert.rejects(client.listTools(), { code: 503, message: /try again/ });
    assertRpcError(await raw.request("resources/list"), 200, 503);
    await raw.result("server/discover");
    await (await RawClient.session(raw.api)).result("ping");

    await store.start();
    await eventually(() => attempt.complete("survived"));
    assert.equal(textOf(await call), '"survived"');
  },
);

test("cancels that stop nothing count against the request rate", async (t) => {
  const weir = await startWith({ "limits.requests_per_user": "1/m" })(t);
  const client = await RawClient.session(await weir.asUser("alice"));
  const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } };
  const refusal = await eventually(async () => (await client.send("POST", cancel)).body?.error);
  assert.equal(refusal.data.limit, "limits.requests_per_user");
});

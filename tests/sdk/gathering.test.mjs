// Calls that are made together share a request, and none of their callers can tell.
import { describe } from "node:test";
import { assert, assertHas, eventually, range, sleep, unlimited } from "../support/index.mjs";
import { inEachSdk } from "./sdks.mjs";

const sizes = (proxy, list) => proxy.requests.map(({ bulk }) => bulk?.[list]?.length).filter(Boolean);
const job = (input, fields) => ({ type: "demo", user: `user${input}`, input, ...fields });
const submitAll = async (weir, inputs) =>
  (await Promise.all(inputs.map((input) => weir.submit("demo", { input })))).map(({ id }) => id);
// One at a time, since the worker's requests pass through this process too.
async function allEnd(weir, ids) {
  const ended = [];
  for (const id of ids) ended.push(await weir.jobWhen(id, "completed"));
  return ended;
}

describe("gathering", { concurrency: 2 }, () => {
  inEachSdk("submits share a request, and each gets its own job or error", async ({ weir, proxy, call }) => {
    await weir.post("/v1/jobs", job("first"), { "idempotency-key": "used" });
    const large = "x".repeat(20_000);
    const jobs = range(0, 59).map((input) => job(input));
    jobs[20].type = "unknown";
    jobs[30] = job("second", { user: "userfirst", key: "used" });
    jobs[40].input = large;
    const expected = Object.assign(range(0, 59), {
      20: "unknown_type",
      30: "idempotency_mismatch",
      40: large,
    });

    assert.deepEqual((await call("together", { jobs }).outcome()).value, expected);
    assert.ok(Math.max(...sizes(proxy, "jobs")) > 1);
    assertHas(
      proxy.requests.find(({ body }) => body.includes(large)),
      { path: "/v1/jobs" },
    );
  });

  inEachSdk("an item that spoils the shared request fails alone", async ({ proxy, call }) => {
    const deep = JSON.parse("[".repeat(200) + "]".repeat(200));
    const jobs = range(0, 59).map((input) => job(input, input % 2 && { input: deep }));
    const expected = range(0, 59).map((input) => (input % 2 ? "too_deep" : input));
    assert.deepEqual((await call("together", { jobs }).outcome()).value, expected);
    assert.ok(proxy.requests.some(({ bulk, status }) => bulk && status === 400));
  });

  inEachSdk("submits whose shared reply is lost make one job each", async ({ weir, proxy, call }) => {
    proxy.loseReplyTo(({ bulk }) => bulk);
    const jobs = range(0, 39).map((input) => job(input));
    assert.deepEqual((await call("together", { jobs }).outcome()).value, range(0, 39));
    assert.ok(sizes(proxy, "jobs").length > 0);
    assert.equal((await weir.jobs({ limit: 100 })).length, 40);
  });

  inEachSdk(
    "a worker ends jobs together and claims with their ends, and a refused end fails only its job",
    { settings: { ...unlimited, "limits.event_bytes": "1KiB" } },
    async ({ weir, proxy, work }) => {
      const ids = await submitAll(weir, range(0, 59));
      const [bad] = await submitAll(weir, ["x".repeat(2000)]);
      ids.push(...(await submitAll(weir, range(60, 99))));
      const worker = work("brief", { concurrency: 20 });

      const ended = await allEnd(weir, ids);
      assert.deepEqual(
        ended.map(({ result, attempt }) => [result, attempt]),
        range(0, 99).map((input) => [input, 1]),
      );
      assert.match((await weir.jobWhen(bad, "failed")).error.message, /limits\.event_bytes/);
      await eventually(() => worker.all("ran").length === 101);
      assertHas(JSON.parse(proxy.requests.find(({ path }) => path === "/v1/claims").body), { max: 20 });
      assert.ok(proxy.requests.some(({ bulk }) => bulk?.reports.length > 1 && bulk.claim?.max > 1));
    },
  );

  inEachSdk(
    "a lost reply to ends and a claim loses no end, and starts no job twice",
    { settings: unlimited, types: { demo: { lease_ms: 4000 } } },
    async ({ weir, proxy, work }) => {
      const ids = await submitAll(weir, range(0, 19));
      const bringsJobs = proxy.watchClaims();
      proxy.loseReplyTo(bringsJobs);
      const worker = work("brief", { concurrency: 4 });

      const ended = await allEnd(weir, ids);
      const lost = proxy.requests.find(bringsJobs).bulk;
      for (const { job } of lost.reports) assertHas(ended[ids.indexOf(job)], { attempt: 1 });
      assert.ok(
        ended.some(({ attempt }) => attempt === 2),
        "the lost reply carried no job",
      );
      await worker.stop();
      assert.deepEqual(worker.all("ran").sort(), ids.sort());
    },
  );

  inEachSdk(
    "a worker that is stopped gives back the jobs that come with its last ends",
    async ({ weir, proxy, work }) => {
      const ids = [];
      for (const input of range(0, 7)) ids.push(...(await submitAll(weir, [input])));
      const bringsJobs = proxy.watchClaims();
      const worker = work("brief");
      proxy.beforeReply = async (request) => {
        if (!bringsJobs(request)) return;
        worker.signal("SIGTERM");
        await sleep(1000);
      };

      assertHas(await worker.exit(), { code: 0 });
      const [brought] = proxy.requests.find(bringsJobs).claimed;
      assert.deepEqual(worker.all("ran"), ids.slice(0, ids.indexOf(brought)));
      assert.ok(proxy.requests.some(({ path }) => path === `/v1/jobs/${brought}/release`));
      assertHas(await weir.job(brought), { status: "pending" });
    },
  );
});

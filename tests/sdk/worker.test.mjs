import { describe } from "node:test";
import { assert, assertHas, eventually, range, sleep } from "../support/index.mjs";
import { dataOf, inEachSdk } from "./sdks.mjs";

const logsOf = async (weir, id) => dataOf(await weir.events(id), "job.log");
const hasLogged = (weir, id) => eventually(async () => (await logsOf(weir, id)).length > 0);
const numbersOf = async (weir, id) => (await logsOf(weir, id)).map(Number);

// These spend most of their time waiting, so several run at once.
describe("working", { concurrency: 3 }, () => {
  inEachSdk("a handler's reports and result reach the job", async ({ weir, work }) => {
    const input = { name: "中 \u2028 \n" };
    const { id } = await weir.submit("demo", { input });
    work("echo");
    const job = await weir.jobWhen(id, "completed");

    assertHas(job, {
      result: { input, user: "alice", attempt: 1 },
      progress: { percent: 40, stage: "echoing" },
    });
    const events = await weir.events(id);
    assertHas(
      events.find(({ type }) => type === "job.log"),
      { data: "starting", level: "debug" },
    );
    assert.deepEqual(dataOf(events, "job.partial_result"), [input]);
  });

  inEachSdk(
    "a worker declares its type, but replaces a definition only when told to",
    async ({ weir, proxy, work }) => {
      const definitionOf = async (type) => (await weir.get(`/v1/types/${type}`)).body;
      work("echo");
      await eventually(() => proxy.requests.some(({ path }) => path === "/v1/claims"));
      assertHas(await definitionOf("demo"), { public: true });

      work("echo", { type: "fresh" });
      work("echo", { declare: { attempts: 7 } });
      await eventually(async () => (await definitionOf("fresh")).attempts === 3);
      await eventually(async () => (await definitionOf("demo")).attempts === 7);
    },
  );

  inEachSdk("a worker that Weir will not have exits, and says why", async ({ work }) => {
    const { code, stderr } = await work("echo", { key: "wrong" }).exit();
    assert.equal(code, 1);
    assert.match(stderr, /WeirError/);
  });

  inEachSdk(
    "progress is thinned at the source, and the last value is sent",
    async ({ weir, proxy, work }) => {
      const { id } = await weir.submit("demo", { input: 100_000 });
      work("count");
      const job = await weir.jobWhen(id, "completed");

      assert.deepEqual(job.progress, { done: 100_000, total: 100_000, stage: "counting" });
      assert.deepEqual(
        dataOf(await weir.events(id), "job.partial_result"),
        range(1, 10).map((n) => n * 10_000),
      );
      const sent = proxy.reports.flatMap(({ body }) => body.match(/"job\.progress"/g) ?? []).length;
      const seconds = (Date.parse(job.finished_at) - Date.parse(job.started_at)) / 1000;
      assert.ok(sent <= 22 + 2 * seconds, `${sent} progress events in ${seconds} s`);
    },
  );

  inEachSdk(
    "events go in numbered batches, and one whose reply is lost is stored once",
    async ({ weir, proxy, work }) => {
      proxy.loseReplyTo(({ batch }) => batch === "2");
      const { id } = await weir.submit("demo", { input: { lines: 2000, width: 500 } });
      work("flood");
      await weir.jobWhen(id, "completed");

      assert.deepEqual(await numbersOf(weir, id), range(0, 1999));
      const numbers = proxy.reports.map(({ batch }) => batch).filter(Boolean);
      assert.deepEqual(numbers.slice(0, 4), ["1", "2", "2", "3"]);
      assert.ok(numbers.length < 1000, `${numbers.length} batches`);
    },
  );

  inEachSdk(
    "the handler waits when Weir says pause, and loses nothing",
    { settings: { "limits.job_bytes_per_second": "512KiB/s" } },
    async ({ weir, proxy, work }) => {
      const { id } = await weir.submit("demo", { input: { lines: 300, width: 10_000 } });
      const worker = work("flood");
      await eventually(() => worker.all("logged").at(-1) === 300);
      const sentByThen = proxy.reports.reduce((sum, { body }) => sum + body.length, 0);
      await weir.jobWhen(id, "completed");

      assert.ok(sentByThen > 1_500_000, `the handler ended with only ${sentByThen} bytes sent`);
      assert.deepEqual(await numbersOf(weir, id), range(0, 299));
      assert.deepEqual(
        proxy.reports.filter(({ status }) => status === 429),
        [],
      );
    },
  );

  inEachSdk(
    "while Weir is unreachable the buffer stops growing, and the job then goes on",
    async ({ weir, proxy, work }) => {
      let unreachable = true;
      proxy.intercept = ({ isReport }, response) => unreachable && isReport && response.writeHead(502).end();
      const { id } = await weir.submit("demo", { input: { lines: 400, width: 10_000 } });
      const worker = work("flood");
      await eventually(() => proxy.reports.length >= 4 && worker.all("logged").at(-1) >= 100);
      assert.ok(worker.all("logged").at(-1) <= 140, "a megabyte and a batch at most");

      unreachable = false;
      assertHas(await weir.jobWhen(id, "completed"), { attempt: 1 });
      assert.deepEqual(await numbersOf(weir, id), range(0, 399));
    },
  );

  inEachSdk(
    "heartbeats keep the lease of a job that is silent, or blocks, for longer",
    { types: { demo: { lease_ms: 3000, attempts: 1 } } },
    async ({ weir, work }) => {
      const { id } = await weir.submit("demo", { input: 8000 });
      work("rest");
      assertHas(await weir.jobWhen(id, "completed"), { attempt: 1, result: "rested" });
    },
  );

  inEachSdk("a cancel stops the handler, and frees its place", async ({ weir, work }) => {
    const jobs = [await weir.submit("demo"), await weir.submit("demo"), await weir.submit("demo")];
    const worker = work("linger", { concurrency: 2 });
    await Promise.all(jobs.slice(0, 2).map(({ id }) => hasLogged(weir, id)));
    await sleep(500);
    assertHas(await weir.job(jobs[2].id), { status: "pending" });

    await weir.cancel(jobs[0].id);
    await weir.jobWhen(jobs[2].id, "running");
    assert.deepEqual(worker.all("stopped"), ["canceled"]);
  });

  inEachSdk(
    "a lost lease stops the handler",
    { types: { demo: { timeout_ms: 2000, attempts: 1 } } },
    async ({ weir, work }) => {
      await weir.submit("demo");
      const worker = work("linger");
      assert.equal(await eventually(() => worker.all("stopped")[0]), "lease_lost");
    },
  );

  for (const park of [false, true]) {
    inEachSdk(
      `ask gives the answer${park ? ", after parking with its state" : ""}`,
      async ({ weir, work }) => {
        const { id } = await weir.submit("demo", { input: park });
        const worker = work("ask");
        await eventually(async () => (await weir.job(id)).questions[0]?.message === "Which size?");
        assertHas(await weir.job(id), { status: park ? "waiting" : "running" });
        await weir.post(`/v1/jobs/${id}/input`, { key: "size", data: "M" });

        const { result, attempt } = await weir.jobWhen(id, "completed");
        assert.deepEqual([result.answer, attempt], ["M", 1]);
        if (park) assert.deepEqual(result.state, { step: 2 });
        assert.equal(worker.stderr, "");
      },
    );
  }

  inEachSdk("Retry has the job tried again, and any other error fails it", async ({ weir, work }) => {
    const { id } = await weir.submit("demo");
    const worker = work("fail");
    const job = await weir.jobWhen(id, "failed");

    assert.deepEqual([job.attempt, job.error.message], [2, "out of stock"]);
    await worker.printed(/out of stock/);
  });

  inEachSdk(
    "an event that Weir refuses fails the job with the reason, and what came before is kept",
    { settings: { "limits.event_bytes": "64KiB" } },
    async ({ weir, work }) => {
      const { id } = await weir.submit("demo", { input: 100_000 });
      work("oversized");
      assert.match((await weir.jobWhen(id, "failed")).error.message, /refused an event: .*event_bytes/);
      assert.deepEqual(await logsOf(weir, id), ["first", "second"]);
    },
  );

  inEachSdk("a result that is not JSON fails the job", async ({ weir, work }) => {
    const { id } = await weir.submit("demo");
    work("unserializable");
    assert.match((await weir.jobWhen(id, "failed")).error.message, /serializ/);
  });

  inEachSdk("on SIGTERM a worker finishes its job, and takes no other", async ({ weir, work }) => {
    const [first, second] = [
      await weir.submit("demo", { input: 4000 }),
      await weir.submit("demo", { input: 0 }),
    ];
    const worker = work("rest");
    await hasLogged(weir, first.id);

    assertHas(await worker.stop(), { code: 0, stderr: "" });
    assertHas(await weir.job(first.id), { status: "completed" });
    assertHas(await weir.job(second.id), { status: "pending" });
  });

  inEachSdk(
    "on SIGTERM a job that outlasts the grace period is given back, with no attempt spent",
    async ({ weir, work }) => {
      const { id } = await weir.submit("demo");
      const worker = work("linger", { graceMs: 200 });
      await hasLogged(weir, id);

      assertHas(await worker.stop(), { code: 0, stderr: "" });
      assert.equal(dataOf(await weir.events(id), "job.retrying")[0].reason, "released");
      assert.equal((await weir.claim("demo")).job.attempt, 1);
    },
  );

  inEachSdk("a worker and its job outlive a restart of Weir", async ({ weir, work }) => {
    const first = await weir.submit("demo", { input: 3000 });
    work("rest");
    await hasLogged(weir, first.id);
    await weir.restart({ signal: "SIGKILL" });
    const second = await weir.submit("demo", { input: 0 });

    assertHas(await weir.jobWhen(first.id, "completed"), { attempt: 1 });
    await weir.jobWhen(second.id, "completed");
  });

  inEachSdk("a second signal gives the job back without waiting", async ({ weir, proxy, work }) => {
    const { id } = await weir.submit("demo");
    const worker = work("linger", { concurrency: 2, graceMs: 600_000 });
    await hasLogged(weir, id);
    const isClaiming = () => proxy.requests.some(({ path, open }) => open && path === "/v1/claims");
    await eventually(isClaiming);
    worker.signal("SIGINT");
    await eventually(() => !isClaiming());

    assertHas(await worker.stop("SIGINT"), { code: 0, stderr: "" });
    assertHas(await weir.job(id), { status: "pending" });
  });

  inEachSdk(
    "a batch refused for rate is sent again under its number, after a heartbeat",
    async ({ weir, proxy, work }) => {
      proxy.intercept = (request, response) =>
        request === proxy.reports[0] && response.writeHead(429, { "retry-after": "1" }).end();
      const { id } = await weir.submit("demo", { input: 0 });
      work("rest");
      await weir.jobWhen(id, "completed");

      assert.deepEqual(
        proxy.reports.slice(0, 3).map(({ batch }) => batch),
        ["1", undefined, "1"],
      );
      assert.ok(proxy.reports[2].at - proxy.reports[0].at >= 990);
      assert.deepEqual(await logsOf(weir, id), ["resting"]);
    },
  );
});

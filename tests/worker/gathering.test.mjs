// Reports that jobs make together share a request, and ends take a claim with them.
import { Proxy } from "../sdk/proxy.mjs";
import {
  assert,
  assertHas,
  eventually,
  range,
  sleep,
  startWeir,
  test,
  unlimited,
} from "../support/index.mjs";
import { makeGate, startWorker } from "./support.mjs";

async function setUp(t, jobs, type = {}) {
  const weir = await startWeir(t, { types: { demo: type }, settings: unlimited });
  const proxy = await Proxy.start(t, weir.url);
  const ids = [];
  for (const input of range(1, jobs)) ids.push((await weir.submit("demo", { input })).id);
  const work = (script, concurrency) =>
    startWorker(weir, script, { env: { WEIR_URL: proxy.url }, args: ["--concurrency", `${concurrency}`] });
  return { weir, proxy, ids, work };
}

const started = (worker) => Array.from(worker.stderr.matchAll(/job started.*?(job_\w+)/g), ([, id]) => id);

test("reports share a request, and the refusal of one stops only its job", async (t) => {
  const { weir, proxy, ids, work } = await setUp(t, 20);
  const gate = makeGate(t);
  const worker = await work(`${gate.wait}; cat`, 20);
  const shared = await eventually(() => proxy.reports.find(({ bulk }) => bulk?.reports.length > 1));
  const canceled = shared.bulk.reports[0].job;
  await weir.cancel(canceled);
  await worker.printed(/was canceled/);
  gate.open();

  for (const id of ids.filter((each) => each !== canceled)) {
    assertHas(await weir.jobWhen(id, "completed"), { attempt: 1 });
  }
  assertHas(JSON.parse(proxy.requests.find(({ path }) => path === "/v1/claims").body), { max: 20 });
});

test("a lost reply to an end and a claim loses no end, and starts no job twice", async (t) => {
  const { weir, proxy, ids, work } = await setUp(t, 8, { lease_ms: 4000 });
  const bringsJobs = proxy.watchClaims();
  proxy.loseReplyTo(bringsJobs);
  const worker = await work("true", 2);

  const ended = await Promise.all(ids.map((id) => weir.jobWhen(id, "completed")));
  const lost = proxy.requests.find(bringsJobs).bulk;
  for (const { job } of lost.reports) assertHas(ended[ids.indexOf(job)], { attempt: 1 });
  assert.ok(
    ended.some(({ attempt }) => attempt === 2),
    "the lost reply carried no job",
  );
  await worker.stop();
  assert.deepEqual(started(worker).sort(), ids.sort());
});

test("a worker that is leaving gives back the job that comes with its last end", async (t) => {
  const { weir, proxy, work } = await setUp(t, 8, { attempts: 1 });
  const bringsJobs = proxy.watchClaims();
  const starting = work("true", 1);
  proxy.beforeReply = async (request) => {
    if (!bringsJobs(request)) return;
    (await starting).signal("SIGTERM");
    await sleep(1000);
  };

  assertHas(await (await starting).exit(), { code: 0 });
  const [brought] = proxy.requests.find(bringsJobs).claimed;
  assertHas(
    proxy.requests.findLast(({ path }) => !path.startsWith("/v1/workers/")),
    { path: `/v1/jobs/${brought}/release`, body: '{"started":false}' },
  );
  assertHas(await weir.job(brought), { status: "pending" });
});

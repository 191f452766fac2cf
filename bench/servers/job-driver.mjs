// job-driver.mjs weir|bullmq URL COUNT: submits so many empty jobs while it works them, 50 at a time, and prints
// the seconds that it took. It fails unless the server then counts all as completed.
import assert from "node:assert/strict";
import { Queue, Worker } from "bullmq";
import { Api, assertStatus, completed, keys, range } from "../../tests/support/index.mjs";
import { scoped, times } from "../lib/scope.mjs";

const [system, url, count] = [process.argv[2], process.argv[3], Number(process.argv[4])];
const [atOnce, submittedTogether, users] = [50, 250, 100];
const submitAll = (submit) => times(count / submittedTogether, () => submit(range(1, submittedTogether)), 1);

async function timed(...activities) {
  const start = performance.now();
  await Promise.all(activities.map((activity) => activity()));
  return (performance.now() - start) / 1000;
}

async function weir(t) {
  const api = new Api(t, url, keys.admin);
  const post = async (path, body) => assertStatus(await api.post(path, body), 200);
  let ended = 0;
  let finish;
  const allEnded = new Promise((resolve) => (finish = resolve));
  // Two of these share the places, so that one's request is being served while the other's reply is read.
  const work = async () => {
    while (ended < count) {
      const { claims } = await post("/v1/claims", { types: ["bench"], max: atOnce / 2, wait_ms: 200 });
      const reports = claims.map(({ job, lease }) => ({ job: job.id, lease, events: [completed()] }));
      const { results } = await post("/v1/bulk/reports", { reports });
      if ((ended += results.length) === count) finish();
    }
  };
  const workers = Promise.all([work(), work()]);
  const job = (index) => ({ type: "bench", user: `user${index % users}` });
  const submit = (indexes) => post("/v1/bulk/jobs", { jobs: indexes.map(job) });
  const seconds = await timed(
    () => submitAll(submit),
    () => Promise.race([allEnded, workers]),
  );
  await workers;
  assert.equal((await api.get("/v1/status")).body.jobs.bench.completed, count);
  return seconds;
}

async function bullmq() {
  const connection = { host: "127.0.0.1", port: new URL(url).port };
  const queue = new Queue("bench", { connection });
  const worker = new Worker("bench", async () => null, { connection, concurrency: atOnce });
  await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);
  let ended = 0;
  const allEnded = new Promise((resolve) => worker.on("completed", () => ++ended === count && resolve()));
  const submit = (indexes) => queue.addBulk(indexes.map(() => ({ name: "bench", data: null })));
  const seconds = await timed(
    () => submitAll(submit),
    () => allEnded,
  );
  assert.equal(await queue.getCompletedCount(), count);
  await Promise.all([worker.close(), queue.close()]);
  return seconds;
}

console.log(await scoped({ weir, bullmq }[system]));

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { receiveWebhooks } from "../limits/receiver.mjs";
import { allJobs, ids } from "../operating/support.mjs";
import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  Attempt,
  dataOf,
  eventually,
  log,
  startRedis,
  tempFolder,
} from "../support/index.mjs";
import { viewOf } from "./view.mjs";

export const releases = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));

/** One of the files that record.mjs made of a release's store. */
export const recorded = (release, store, file) =>
  gunzipSync(readFileSync(join(import.meta.dirname, release, `${store}.${file}.gz`)));

/** Each puts a recorded store in place, and gives its URL. */
export const restorers = {
  async sqlite(t, data) {
    const path = join(tempFolder(t), "weir.db");
    writeFileSync(path, data);
    return `sqlite:${path}`;
  },
  async redis(t, data) {
    const dir = tempFolder(t);
    writeFileSync(join(dir, "dump.rdb"), data);
    // With an append-only file at its start, Redis would not read the snapshot.
    const redis = await startRedis(t, { dir, appendonly: "no" });
    await redis.cli("config", "set", "appendonly", "yes");
    return redis.url;
  },
};

/** `now`, without the fields that have been added since `then`. */
function asKnownTo(then, now) {
  if (Array.isArray(then) && Array.isArray(now))
    return now.map((item, index) => asKnownTo(then[index], item));
  if (!then || !now || typeof then !== "object") return now;
  return Object.fromEntries(Object.keys(then).map((key) => [key, asKnownTo(then[key], now[key])]));
}

export async function assertWhole(t, replicas, { jobs, view, backlog }) {
  const [weir] = replicas;
  assert.deepEqual(asKnownTo(view, await viewOf(weir, jobs)), view);
  await assertSearchable(weir);

  const attemptOf = ({ id, lease }) => new Attempt(weir, { job: { id }, lease });
  const answer = async ({ id }, key) =>
    assertStatus(await weir.post(`/v1/jobs/${id}/input`, { key, data: 1 }), 200);
  const running = attemptOf(jobs.running);
  assertStatus(await running.send([log("three")], { batch: 3 }), 200);
  assertStatus(await running.send([log("four")], { batch: 4 }), 200);
  await running.complete();
  assert.deepEqual(dataOf(await weir.events(running.id), "job.log"), ["one", "two", "three", "four"]);
  const cursor = view.running.events.findLast(({ type }) => type === "job.log").id;
  const resumed = await weir.events(running.id, { after: cursor });
  assert.deepEqual(dataOf(resumed, "job.log"), ["four"]);
  assert.deepEqual(dataOf(resumed, "system.gap"), []);

  await answer(jobs.asking, "live");
  assertHas(await attemptOf(jobs.asking).report(), { answers: { live: 1 } });
  await answer(jobs.parked, "ok");
  assertHas((await weir.claim("long")).job, { id: jobs.parked.id, attempt: 1, state: { step: 2 } });

  const again = { type: "plain", user: "alice", input: { n: 1 }, ref: "order", idempotency_key: "first" };
  assertHas(assertStatus(await weir.post("/v1/jobs", again), 200), { id: jobs.pending.id });
  assertHas(await weir.claim("plain"), { id: jobs.pending.id });

  assert.equal((await weir.job(jobs.owed.id)).webhooks.length, 1);
  // Whichever replica finds the webhook due sends it.
  const deliveries = await receiveWebhooks(t, replicas, undefined, 'types = ["notified"]');
  assertStatus(await weir.post(`/v1/jobs/${jobs.owed.id}/resend`), 200);
  assert.equal((await eventually(() => deliveries[0])).event.data, "tell them");

  assertProblem(await weir.delete("/v1/users/dee"), 409, "tenant_required", /acme/);
  assertHas((await weir.delete("/v1/users/dee", { tenant: "acme" })).body, { jobs: 7 });
  assertHas((await weir.delete("/v1/users/alice")).body, { jobs: 2 });

  const claimed = [];
  while (claimed.length < backlog.length) claimed.push(await weir.claim("bulk"));
  assert.deepEqual(claimed.map(({ id }) => id).sort(), backlog.toSorted());
  for (const { id } of claimed) assertStatus(await weir.delete(`/v1/jobs/${id}`), 204);
  assert.deepEqual((await weir.get("/v1/status")).body.jobs, {});
}

/** The indexes that the release did not have find its jobs too. */
async function assertSearchable(weir) {
  const all = await allJobs(weir);
  const failed = all.filter(({ status }) => status === "failed");
  assert.ok(failed.length > 0);
  assertHas((await weir.get("/v1/failures")).body, { total: failed.length, others: 0 });
  for (const field of ["type", "tenant", "waiting_for", "cause"]) {
    for (const value of new Set(all.map((job) => job[field]).filter(Boolean))) {
      const expected = all.filter((job) => job[field] === value);
      assert.deepEqual(ids(await allJobs(weir, { [field]: value })), ids(expected), `${field}=${value}`);
    }
  }
}

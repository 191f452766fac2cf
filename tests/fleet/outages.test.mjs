// Living through the store's faults.
import { readFileSync } from "node:fs";
import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  dataOf,
  eventually,
  log,
  onEachSharedStore,
  range,
  sleep,
  startFleet,
  startRedis,
  startRedisCluster,
  startReplicas,
  startWeir,
  test,
  typesOf,
  unlimited,
  untilReady,
  Weir,
} from "../support/index.mjs";
import { startPostgresPair } from "./postgres-pair.mjs";
import { startSentinel } from "./replicated.mjs";

const lease = 3000;
const types = { demo: { lease_ms: lease } };
const submit = (api, fields) => api.post("/v1/jobs", { type: "demo", user: "alice", ...fields });
const untilNotReady = (replica) => eventually(async () => (await replica.get("/readyz")).status === 503);
const residentBytes = ({ process }) =>
  1024 * /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${process.pid}/status`, "utf8"))[1];

/** Sends heartbeats until the returned function is called. */
function keepAlive(attempt) {
  const timer = setInterval(() => attempt.send([]).catch(() => {}), lease / 10).unref();
  return () => clearInterval(timer);
}

const outages = {
  down: (store) => ({ begin: () => store.stop("SIGKILL"), end: () => store.start() }),
  frozen: (store) => ({ begin: () => store.freeze(), end: () => store.thaw() }),
};
const promise = "calls get a 503, and no stream or lease is lost";

for (const [state, arrange] of Object.entries(outages)) {
  onEachSharedStore(`while the store is ${state} ${promise}`, { own: true }, (store, t) =>
    liveThrough(t, store, arrange(store)),
  );
}

test(`while Redis is failing over ${promise}`, async (t) => {
  const redis = await startSentinel(t);
  await liveThrough(t, redis, { begin: () => redis.master.stop(), end: redis.failOver });
});

test(`while PostgreSQL is failing over ${promise}`, async (t) => {
  const pair = await startPostgresPair(t);
  // Writes wait for the new standby. Otherwise the outage would end, and the lease run out, while that is copied.
  await pair.standby.configure({ synchronous_standby_names: "not_yet_started" });
  await liveThrough(t, pair, { begin: () => pair.primary.crash(), end: pair.failOver });
});

async function liveThrough(t, store, { begin, end }) {
  const settings = { "store.timeout": "2s", "streams.keepalive": "200ms" };
  const fleet = await startFleet(t, { size: 2, store, types, settings });
  const attempt = await fleet.begin("demo");
  const stopHeartbeats = keepAlive(attempt);
  const reader = await fleet.watch(attempt.id);
  await attempt.report(log("before"));
  const { id: cursor } = await reader.event("job.log");

  await begin();
  stopHeartbeats();
  const outlastsLease = sleep(1.1 * lease);
  await Promise.all(fleet.replicas.map(untilNotReady));
  for (const replica of fleet.replicas) assertStatus(await replica.get("/healthz"), 200);
  for (const reply of [
    await submit(fleet),
    await fleet.get(`/v1/jobs/${attempt.id}`),
    await attempt.send([]),
  ]) {
    assertProblem(reply, 503, "store_unavailable");
    assert.ok(reply.headers["retry-after"]);
  }
  // An EventSource would give up for good on an error status.
  const newcomer = await fleet.watch(attempt.id, { headers: { "last-event-id": cursor } });
  assert.deepEqual(typesOf(await newcomer.end()), ["system.overloaded"]);
  assert.ok(newcomer.frames.some((frame) => frame.retry));
  const { keepalives } = reader;
  await reader.until(() => reader.keepalives > keepalives);
  await outlastsLease;

  await end();
  await Promise.all(fleet.replicas.map(untilReady));
  await sleep(500); // Housekeeping has had its chance to take the job away.
  await attempt.report(log("after"));
  await attempt.complete();
  assert.deepEqual(dataOf(await reader.end(), "job.log"), ["before", "after"]);
  assertHas(await fleet.job(attempt.id), { status: "completed", attempt: 1 });
}

onEachSharedStore("requests to a frozen store do not pile up in memory", { own: true }, async (store, t) => {
  const [weir] = await startReplicas(t, store, 1, {
    types,
    settings: { ...unlimited, "store.timeout": "1s" },
  });
  const attempt = await weir.begin("demo");
  const lines = range(1, 8).map(() => log("x".repeat(8192)));
  const flood = async (waves) => {
    for (let wave = 0; wave < waves; wave++) {
      const replies = await Promise.all(range(1, 20).map(() => attempt.send(lines)));
      for (const reply of replies) assertProblem(reply, 503, "store_unavailable");
    }
  };
  store.freeze();
  await flood(5);
  const before = residentBytes(weir);
  await flood(25); // 32 MiB
  assert.ok(residentBytes(weir) - before < 8 * 2 ** 20, `it grew by ${residentBytes(weir) - before} bytes`);
});

test("a full Redis refuses new data, lets jobs end, and recovers when there is room", async (t) => {
  const redis = await startRedis(t);
  const [weir] = await startReplicas(t, redis, 1, { types: { demo: {} } });
  const [attempt, other] = [await weir.begin("demo"), await weir.begin("demo")];
  const reader = await weir.watch(attempt.id);

  await redis.cli("config", "set", "maxmemory", "1kb");
  assertProblem(await submit(weir), 503, "store_full");
  assertProblem(await attempt.send([log("more")]), 503, "store_full");
  await sleep(1000); // For the readiness probe: a full store must not take every replica out of the balancer.
  assertStatus(await weir.get("/readyz"), 200);
  assertStatus(await weir.get("/v1/status"), 200);
  await attempt.report();
  await attempt.complete("done");
  assert.deepEqual(dataOf(await reader.end(), "job.completed"), ["done"]);
  await weir.cancel(other.id);
  assertStatus(await weir.delete(`/v1/jobs/${other.id}`), 204);

  await redis.cli("config", "set", "maxmemory", "0");
  await eventually(() => weir.submit("demo"));
});

test("with one master of a Cluster down, the owners on the others are served", async (t) => {
  const redis = await startRedisCluster(t, { "cluster-require-full-coverage": "no" });
  const fleet = await startFleet(t, { size: 1, store: redis, types: { demo: {} } });
  const attempts = await Promise.all(range(1, 20).map((n) => fleet.begin("demo", { user: `user${n}` })));
  await redis.nodes[1].stop();
  await untilNotReady(fleet.replicas[0]);

  const replies = await Promise.all(attempts.map((attempt) => attempt.send([log("on")])));
  assert.deepEqual([...new Set(replies.map(({ status }) => status))].sort(), [200, 503]);
});

test("a replica that starts before its Redis lives, and is ready only once Redis works", async (t) => {
  const redis = await startRedis(t);
  await redis.stop();
  const weir = await startWeir(t, { store: redis.url });
  assertStatus(await weir.get("/healthz"), 200);
  assertProblem(await weir.get("/readyz"), 503, "not_ready", /starting/);
  assertProblem(await submit(weir), 503, "store_unavailable");

  await redis.start();
  await untilReady(weir);
  await weir.declare("demo");
  await weir.submit("demo");

  // It answers PING and reads, but a write does not go through.
  await redis.cli("config", "set", "min-replicas-to-write", 1);
  await untilNotReady(weir);
  await redis.cli("config", "set", "min-replicas-to-write", 0);
  await untilReady(weir);
});

test("an eviction policy that would lose jobs is refused at the start", async (t) => {
  const redis = await startRedis(t, { "maxmemory-policy": "allkeys-lru" });
  const { code, stderr } = await new Weir(t, { store: redis.url }).launch().exit();
  assert.notEqual(code, 0);
  assert.match(stderr, /allkeys-lru.*noeviction|noeviction.*allkeys-lru/);
});

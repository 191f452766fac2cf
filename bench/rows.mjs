// What ./dev bench measures. In each row the first entry is held to the target, as a ratio to the second.
import { eventually } from "../tests/support/index.mjs";
import { Authority } from "../tests/tls/authority.mjs";
import { diskSyncP99 } from "./lib/disk.mjs";
import { deliver, idleStreamBytes } from "./lib/generator.mjs";
import { idleTlsStreamBytes } from "./lib/tls-streams.mjs";
import { driveJobs } from "./servers/jobs.mjs";
import { nchan, node } from "./servers/peers.mjs";
import { startPinnedPostgres } from "./servers/postgres.mjs";
import { startPinnedRedis } from "./servers/redis.mjs";
import { beginJobs, channelsOf, startLimitedReplica, startReplica, weir } from "./servers/weir.mjs";

const synced = (t, channels) => weir(t, channels, { sync: true });
const onRedis = (start) => (t, channels) => start(t, channels, { store: "redis" });
const onPostgres = (t, channels) => weir(t, channels, { store: "postgres" });
const idle = (start) => async (t) =>
  (await idleStreamBytes(t, await start(t, 10_000, { fresh: true }))) / 1000;
const idleOverTls = (start) => async (t) => {
  const authority = new Authority(t);
  const server = await start(t, 10_000, { tls: authority.issue() });
  return (await idleTlsStreamBytes(t, { ...server, ca: authority.root })) / 1000;
};
const loaded = (figure, channels, load) => (start, own) => async (t) =>
  (await deliver(t, await start(t, channels), { ...load, ...own }))[figure];

const single = loaded("cpuEach", 1000, { bursts: 100_000 });
const batched = loaded("perSecond", 1000, { bursts: 5000, batch: 100 });
const fannedOut = loaded("perSecond", 1, { readers: 1000, connections: 1, bursts: 200, batch: 16 });
const paced = loaded("p99", 1000, { bursts: 55_000, rate: 5000, warm_up: 5000 });

const jobs = (measure, startStore, count) => (system) => async (t) => {
  const store = await startStore(t);
  const { url } = system === "weir" ? await startLimitedReplica(t, store) : store;
  return driveJobs(t, measure, system, url, count);
};
const redisJobs = jobs("rate", startPinnedRedis, 10_000);
const postgresJobs = jobs("rate", startPinnedPostgres, 5000);
const redisPickup = jobs("pickup", startPinnedRedis, 500);
const postgresPickup = jobs("pickup", startPinnedPostgres, 500);

async function startToReady(t) {
  const replica = await startReplica(t);
  await deliver(t, channelsOf(replica, await beginJobs(replica, 1000)), { bursts: 100_000, batch: 10 });
  await replica.stop();
  const start = performance.now();
  replica.launch();
  await eventually(async () => (await replica.get("/readyz")).status === 200, { interval: 1 });
  return performance.now() - start;
}

export const rows = {
  idle: {
    work: "Memory for an idle stream, at 10,000",
    unit: "kB",
    entries: { Weir: idle(weir), Nchan: idle(nchan), Node: idle(node) },
    atMost: 0.15,
  },
  "idle-tls": {
    work: "Memory for an idle stream over TLS, at 10,000",
    unit: "kB",
    entries: { Weir: idleOverTls(weir), Nchan: idleOverTls(nchan) },
    atMost: 1,
  },
  single: {
    work: "1,000 jobs with a reader each, one event a request",
    unit: "µs of CPU an event",
    entries: { Weir: single(weir), Nchan: single(nchan), Node: single(node), "Weir, synced": single(synced) },
    atMost: 1,
  },
  batched: {
    work: "The same, 100 events a request",
    unit: "events/s",
    entries: {
      Weir: batched(weir),
      Nchan: batched(nchan, { bursts: 50_000, batch: 1 }),
      Node: batched(node),
      "Weir, synced": batched(synced),
    },
    atLeast: 16,
  },
  fanout: {
    work: "One job, 1,000 readers, bursts of 16",
    unit: "deliveries/s",
    entries: {
      Weir: fannedOut(weir),
      Nchan: fannedOut(nchan, { bursts: 20, batch: 1, requests: 16 }),
      Node: fannedOut(node),
      "Weir, synced": fannedOut(synced),
    },
    atLeast: 15,
  },
  redis: {
    work: "One event a request on Redis, with the store's CPU",
    unit: "µs of CPU an event",
    entries: {
      Weir: single(onRedis(weir), { bursts: 20_000 }),
      Nchan: single(onRedis(nchan), { bursts: 20_000 }),
      "Weir, PostgreSQL": single(onPostgres, { bursts: 20_000 }),
    },
    atMost: 1 / 3,
  },
  lag: {
    work: "p99 lag at 5,000 events a second",
    unit: "ms",
    entries: { Weir: paced(weir), Nchan: paced(nchan), Node: paced(node) },
    isP99: true,
    atMost: 1,
  },
  "synced-lag": {
    work: "The same, synced",
    unit: "ms",
    entries: { "Weir, synced": paced(synced), "The disk's own sync": diskSyncP99 },
    under: 5,
  },
  jobs: {
    work: "Empty jobs on Redis, 50 callers and 50 slots",
    unit: "jobs/s",
    entries: { Weir: redisJobs("weir"), BullMQ: redisJobs("bullmq") },
    atLeast: 1,
  },
  "postgres-jobs": {
    work: "The same on PostgreSQL",
    unit: "jobs/s",
    entries: {
      Weir: postgresJobs("weir"),
      Graphile: postgresJobs("graphile"),
      "Graphile, tuned": postgresJobs("graphile:batching"),
    },
    atLeast: 1.5,
  },
  pickup: {
    work: "p99 from submit to handler on Redis, idle",
    unit: "ms",
    entries: { Weir: redisPickup("weir"), BullMQ: redisPickup("bullmq") },
    isP99: true,
    atMost: 1.5,
  },
  "postgres-pickup": {
    work: "p99 from submit to handler on PostgreSQL, idle",
    unit: "ms",
    entries: { Weir: postgresPickup("weir"), Graphile: postgresPickup("graphile") },
    isP99: true,
    atMost: 1.5,
  },
  start: {
    work: "Start to ready, with a million stored events",
    unit: "ms",
    entries: { Weir: startToReady },
    under: 200,
  },
};

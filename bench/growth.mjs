// What each operation and stream costs as jobs, users and stored events grow. It rewrites the docs' two tables.
import { assert, eventually, range, sleep } from "../tests/support/index.mjs";
import { deliver, openStreams } from "./lib/generator.mjs";
import { figure, publish, table } from "./lib/page.mjs";
import { scoped, times } from "./lib/scope.mjs";
import { cpuMicroseconds, memoryBytes } from "./lib/usage.mjs";
import { startPinnedRedis } from "./servers/redis.mjs";
import { beginJobs, channelsOf, startReplica } from "./servers/weir.mjs";

const sample = 1000;

async function cpuOfEach(pids, count, action) {
  const before = cpuMicroseconds(pids);
  await times(count, action);
  return (cpuMicroseconds(pids) - before) / count;
}

/** With so many users, each of whom has a running job of 100 events and two pending jobs. */
async function costs(t, store, users) {
  const redis = store === "Redis" ? await startPinnedRedis(t) : undefined;
  const replica = await startReplica(t, { redis });
  const attempts = await beginJobs(replica, users);
  await times(2 * users, (index) => replica.submit("bench", { user: `user${index % users}` }));
  await times(users, (index) =>
    attempts[index].report(...range(1, 100).map(() => ({ type: "job.log", data: "x".repeat(200) }))),
  );
  await replica.restart();

  const channels = channelsOf(replica, attempts, redis);
  const before = memoryBytes([replica.process.pid]);
  await openStreams(t, channels, { bursts: 0 });
  await sleep(2000);
  const stream = (memoryBytes([replica.process.pid]) - before) / users / 1000;

  const spread = attempts.filter((_, index) => index % (users / sample) === 0);
  const { cpuEach: event } = await deliver(t, channelsOf(replica, spread, redis), { bursts: 20_000 });
  const page = await cpuOfEach(channels.pids, sample, async (index) => {
    const { body } = await replica.get(`/v1/jobs/${spread[index].id}/events`, { limit: 50 });
    assert.equal(body.events.length, 50);
  });
  const claim = await cpuOfEach(channels.pids, sample, () => replica.claim("bench"));
  return [event, claim, page, stream];
}

/** Opens a stream for each of so many users, over so many replicas, and then sends each an event. */
async function crowd(t, streams, replicaCount) {
  const redis = replicaCount > 1 ? await startPinnedRedis(t) : undefined;
  const replicas = await times(replicaCount, () => startReplica(t, { redis }));
  const shares = await times(replicaCount, async (index) => {
    const share = Math.floor((streams + index) / replicaCount);
    const attempts = await beginJobs(replicas[index], share, `user${index}-`);
    return channelsOf(await replicas[index].restart(), attempts);
  });
  const redisBytes = async () => /used_memory:(\d+)/.exec(await redis.cli("info", "memory"))[1];
  const pids = replicas.map(({ process }) => process.pid);
  const [before, redisBefore] = [memoryBytes(pids), redis && (await redisBytes())];

  const publishers = await times(replicaCount, (index) =>
    openStreams(t, shares[index], { bursts: shares[index].publish.length }),
  );
  await eventually(
    async () =>
      (await replicas[0].get("/v1/status")).body.replicas.reduce((all, one) => all + one.streams, 0) ===
      streams,
  );
  const cores = async (which) => {
    const [keepalive, start] = [15_000, cpuMicroseconds(which)];
    await sleep(keepalive);
    return `${figure((cpuMicroseconds(which) - start) / keepalive / 10)}%`;
  };
  const [idle, redisIdle] = await Promise.all([cores(pids), redis && cores([redis.process.pid])]);
  const cells = [`${figure((memoryBytes(pids) - before) / streams / 1000)} kB`, idle];
  if (redis)
    cells.push(
      `${figure(((await redisBytes()) - redisBefore) / streams / 1000)} kB, after ${figure(redisBefore / streams / 1000)} kB for its user and job`,
      redisIdle,
    );
  for (const send of publishers) await send();
  return [
    `${figure(streams)} on ${redis ? `${replicaCount} replicas` : "one replica"}`,
    ...cells,
    ...(redis ? [] : ["", ""]),
  ];
}

const growth = [
  ["Store", "Users", "Jobs", "Stored events", "Event, µs", "Claim, µs", "Page of 50, µs", "Idle stream, kB"],
];
for (const store of ["SQLite", "Redis"]) {
  for (const users of [1000, 10_000]) {
    const measured = await scoped((t) => costs(t, store, users));
    growth.push([store, ...[users, 3 * users, 100 * users, ...measured].map(figure)]);
  }
}
console.log(table(growth));
publish("growth", table(growth));

const crowds = [
  ["Streams", "Weir's memory for each", "Weir's CPU, idle", "Redis's memory for each", "Redis's CPU, idle"],
  await scoped((t) => crowd(t, 18_000, 1)),
  await scoped((t) => crowd(t, 50_000, 3)),
];
console.log(table(crowds));
publish("crowds", table(crowds));

// How jobs a second grow from one replica to three. Two cores cannot give each replica one of its own, so each is
// capped at a share of one, and the store is not.
import { range } from "../tests/support/index.mjs";
import { figure, publish, table } from "./lib/page.mjs";
import { median, scoped } from "./lib/scope.mjs";
import { capCpu, cpuMicroseconds } from "./lib/usage.mjs";
import { driveJobs } from "./servers/jobs.mjs";
import { startPinnedPostgres } from "./servers/postgres.mjs";
import { startPinnedRedis } from "./servers/redis.mjs";
import { startLimitedReplica } from "./servers/weir.mjs";

const [rounds, shareOfCore, jobsForEachReplica] = [3, 0.04, 1500];
const stores = { PostgreSQL: startPinnedPostgres, Redis: startPinnedRedis };

async function run(t, startStore, count) {
  const store = await startStore(t);
  const replicas = await Promise.all(range(1, count).map(() => startLimitedReplica(t, store)));
  const pids = replicas.map(({ process }) => process.pid);
  const used = () => [pids, [store.process.pid]].map(cpuMicroseconds);
  const [before, jobs] = [used(), count * jobsForEachReplica];
  const uncaps = pids.map((pid) => capCpu(pid, shareOfCore));
  const urls = replicas.map(({ url }) => url).join(" ");
  const rate = await driveJobs(t, "rate", "weir", urls, jobs).finally(() => uncaps.forEach((end) => end()));
  // The driver runs a tenth more, to warm up.
  const [own, stored] = used().map((total, index) => (total - before[index]) / (1.1 * jobs));
  return { rate, own, stored };
}

const lines = [["Store", "Replicas", "Jobs a second", "Growth", "Weir's CPU for a job", "The store's"]];
for (const [name, startStore] of Object.entries(stores)) {
  const samples = new Map([1, 3].map((count) => [count, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [count, runs] of samples) runs.push(await scoped((t) => run(t, startStore, count)));
  }
  for (const count of samples.keys()) {
    const of = (field, replicas = count) => median(samples.get(replicas).map((each) => each[field]));
    const growth = count === 1 ? "" : `${figure(of("rate") / of("rate", 1))}×`;
    lines.push([
      name,
      count,
      figure(of("rate")),
      growth,
      `${figure(of("own"))} µs`,
      `${figure(of("stored"))} µs`,
    ]);
  }
}
console.log(table(lines));
publish("replicas", table(lines));

// What metrics and default logging cost, against a build that counts nothing and is told to log only errors. The two
// run at the same time on the same core, so that whatever slows the machine slows both.
import { join } from "node:path";
import { root, sleep } from "../tests/support/index.mjs";
import { deliver } from "./lib/generator.mjs";
import { percent, publish, table } from "./lib/page.mjs";
import { median, scoped } from "./lib/scope.mjs";
import { cpuMicroseconds } from "./lib/usage.mjs";
import { driveJobs } from "./servers/jobs.mjs";
import { beginJobs, channelsOf, startReplica } from "./servers/weir.mjs";

const rounds = 5;
const bare = { program: join(root, "build/uncounted/weir"), settings: { "log.level": "error" } };

// Each prepares a replica, and gives what loads it.
const loads = {
  async "1,000 jobs with a reader each, one event a request"(t, replica) {
    const channels = channelsOf(replica, await beginJobs(replica, 1000));
    return () => deliver(t, channels, { bursts: 100_000 });
  },
  "Empty jobs, which log three lines each": (t, replica) => () =>
    driveJobs(t, "rate", "weir", replica.url, 5000),
};

async function cpuRatio(t, prepare) {
  const replicas = [await startReplica(t), await startReplica(t, bare)];
  const runs = await Promise.all(replicas.map((replica) => prepare(t, replica)));
  const used = () => replicas.map(({ process }) => cpuMicroseconds([process.pid]));
  const before = used();
  const ended = Promise.all(runs.map((run) => run()));
  do await replicas[0].get("/metrics");
  while (!(await Promise.race([ended, sleep(1000)])));
  const [usual, least] = used().map((total, index) => total - before[index]);
  return usual / least;
}

const lines = [["Work", "More CPU", "Least and most of the rounds"]];
const excess = (ratio) => percent(ratio - 1, 1);
for (const [work, prepare] of Object.entries(loads)) {
  const ratios = [];
  while (ratios.length < rounds) ratios.push(await scoped((t) => cpuRatio(t, prepare)));
  lines.push([
    work,
    excess(median(ratios)),
    `${excess(Math.min(...ratios))}, ${excess(Math.max(...ratios))}`,
  ]);
}
console.log(table(lines));
publish("overhead", table(lines));

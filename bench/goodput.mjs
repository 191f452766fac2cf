// The jobs that a replica completes at ten times what it can serve, against one that is only just past that. The two
// run at the same time on the same core, so that whatever slows the machine slows both.
import { startWeir } from "../tests/support/index.mjs";
import { loadInSteps } from "./lib/load-steps.mjs";
import { figure, percent, publish, table } from "./lib/page.mjs";
import { median, scoped } from "./lib/scope.mjs";
import { capCpu, onServerCore } from "./lib/usage.mjs";

const [rounds, step, cpuShare] = [5, "20s", 0.15];
const multiples = [2, 10];
const target = 0.95;
// The slots and the queue are few, so that even at twice the load they are full before the counting begins.
const mix = ["--events", "200", "--batch", "5", "--workers", "60"];

async function startCappedReplica(t) {
  const settings = { "limits.pending_jobs": 40, "log.level": "error" };
  const replica = await startWeir(t, { launcher: onServerCore, tolerant: false, settings });
  return { replica, uncap: capCpu(replica.process.pid, cpuShare) };
}

const completedAt = (rates) =>
  scoped(async (t) => {
    const replicas = await Promise.all(rates.map(() => startCappedReplica(t)));
    const load = async ({ replica, uncap }, index) => {
      const { steps } = await loadInSteps(replica, { step, rates: [rates[index]], mix }).finally(uncap);
      const [measured] = steps;
      if (measured.sent_late_seconds >= 0.5) throw new Error("the generator did not keep up");
      if (measured.refused === 0) throw new Error(`${rates[index]} jobs a second did not fill the queue`);
      return measured.completed;
    };
    return Promise.all(replicas.map(load));
  });

const capacity = Math.max(...(await completedAt([120, 120])));
const results = [];
while (results.length < rounds) {
  results.push(await completedAt(multiples.map((multiple) => Math.round(multiple * capacity))));
}
const ratios = results.map(([past, flooded]) => flooded / past);

const text = table([
  [
    ...multiples.map((multiple) => `Completed a second at ${multiple}×`),
    "Ratio",
    "Least and most of the rounds",
    "Target",
  ],
  [
    ...multiples.map((_, index) => figure(median(results.map((result) => result[index])))),
    percent(median(ratios)),
    `${percent(Math.min(...ratios))}, ${percent(Math.max(...ratios))}`,
    `at least ${percent(target)}: ${median(ratios) >= target ? "met" : "**missed**"}`,
  ],
]);
console.log(text);
publish("goodput", text);

// The p99 that `weir plan` predicts from some runs of `weir bench`, against what other runs measure.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { range, startWeir } from "../tests/support/index.mjs";
import { loadInSteps } from "./lib/load-steps.mjs";
import { figure, publish, table } from "./lib/page.mjs";
import { median, scoped } from "./lib/scope.mjs";
import { onServerCore } from "./lib/usage.mjs";

const pairs = 8;
const sharesOfCapacity = [0.35, 0.55, 0.8, 1, 1.2, 1.4];
const utilisations = [0.5, 0.7, 0.8, 0.9];
const tolerance = 0.15;

const withReplica = (body) =>
  scoped(async (t) =>
    body(await startWeir(t, { launcher: onServerCore, settings: { "store.sync": false } })),
  );

async function predict(replica, load) {
  const file = join(replica.folder, "bench.json");
  writeFileSync(file, JSON.stringify((await loadInSteps(replica, load)).measurement));
  const { stdout } = await replica.cli(["plan", "--from", file, "--peak", "1000", "--json"]);
  const { curve } = JSON.parse(stdout);
  return utilisations.map(
    (wanted) => curve.find(({ utilisation }) => utilisation === wanted).own_queue.p99_seconds,
  );
}

function interpolate(steps, utilisation) {
  const next = steps.findIndex((step) => step.utilisation >= utilisation);
  if (next < 1) throw new Error(`no two steps lie around ${100 * utilisation}% CPU`);
  const [below, above] = [steps[next - 1], steps[next]];
  const way = (utilisation - below.utilisation) / (above.utilisation - below.utilisation);
  return below.p99 + way * (above.p99 - below.p99);
}

const { measurement } = await withReplica((replica) => loadInSteps(replica, { step: "2s" }));
const load = { step: "6s", rates: sharesOfCapacity.map((share) => Math.round(share * measurement.capacity)) };
const [predictions, runs] = [[], []];
while (runs.length < pairs) {
  predictions.push(await withReplica((replica) => predict(replica, load)));
  runs.push((await withReplica((replica) => loadInSteps(replica, load))).steps);
}
const steps = range(0, Math.min(...runs.map((run) => run.length)) - 1).map((index) => ({
  utilisation: median(runs.map((run) => run[index].utilisation)),
  p99: median(runs.map((run) => run[index].p99_seconds)),
}));

const lines = utilisations.map((utilisation, index) => {
  const [predicted, measured] = [
    median(predictions.map((each) => each[index])),
    interpolate(steps, utilisation),
  ];
  const error = predicted / measured - 1;
  return [
    `${100 * utilisation}%`,
    ...[predicted, measured].map((seconds) => `${figure(1000 * seconds)} ms`),
    `${Math.round(100 * error)}%`,
    `within ${100 * tolerance}%: ${Math.abs(error) <= tolerance ? "met" : "**missed**"}`,
  ];
});
const text = table([["CPU", "Predicted p99", "Measured p99", "Error", "Target"], ...lines]);
console.log(text);
publish("planner", text);

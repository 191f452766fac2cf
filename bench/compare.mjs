// compare.mjs [ROW...]: Weir beside its peers. A run of every row rewrites the docs' table and chart.
import { drawChart, figure, percent, publish, table } from "./lib/page.mjs";
import { median, scoped } from "./lib/scope.mjs";
import { stolenMs } from "./lib/usage.mjs";
import { rows } from "./rows.mjs";

const rounds = 3;
// A host that takes more of the time than this decides every system's 99th percentile.
const mostStolenForP99 = 0.01;

/** Gives a function for the share of the time since this call in which the host had stopped a core. */
function watchHost() {
  const [before, start] = [stolenMs(), performance.now()];
  return () => (stolenMs() - before) / (performance.now() - start);
}

// The entries take turns, so that a slow minute on the machine falls on all of them.
async function measure(row) {
  const samples = Object.keys(row.entries).map((name) => [name, []]);
  const stolen = watchHost();
  for (let round = 0; round < rounds; round++) {
    for (const [name, values] of samples) values.push(await scoped(row.entries[name]));
  }
  const seen = samples.map(([name, values]) => `${name} ${values.map(figure).join(" / ")}`);
  console.error(`${row.work} (${row.unit}): ${seen.join("; ")}`);
  const medians = Object.fromEntries(samples.map(([name, values]) => [name, median(values)]));
  return { ...row, medians, stolen: stolen() };
}

function cells({ work, unit, medians, atMost, atLeast, under, isP99, stolen }) {
  const [[, own], [peer, theirs] = []] = Object.entries(medians);
  const figures = `${Object.entries(medians)
    .map(([name, value]) => `${name} ${figure(value)}`)
    .join("; ")} ${unit}`;
  const verdict = (met) => (met ? "met" : "**missed**");
  if (under) return [work, figures, "", `under ${under} ${unit}: ${verdict(own < under)}`];
  const ratio = own / theirs;
  const target = atMost ? `at most ${figure(atMost)}×` : `at least ${figure(atLeast)}×`;
  const outcome =
    isP99 && stolen > mostStolenForP99
      ? `not judged, since the host took ${percent(stolen, 1)}`
      : verdict(atMost ? ratio <= atMost : ratio >= atLeast);
  return [work, figures, `${figure(ratio)}× ${peer}`, `${target}: ${outcome}`];
}

const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !Object.hasOwn(rows, name));
if (unknown) {
  console.error(`There is no row "${unknown}". The rows are: ${Object.keys(rows).join(", ")}.`);
  process.exit(64);
}

const [results, stolen] = [[], watchHost()];
for (const name of chosen.length > 0 ? chosen : Object.keys(rows)) results.push(await measure(rows[name]));
const text = `${table([["Work", "Measured", "Weir's ratio", "Target"], ...results.map(cells)])}

During this run, the machine's host kept a core from running for ${percent(stolen(), 1)} of the time.`;
console.log(text);
if (chosen.length === 0) {
  publish("compare", text);
  drawChart(results.filter(({ under }) => !under));
}

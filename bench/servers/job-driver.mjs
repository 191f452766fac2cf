// job-driver.mjs rate|pickup SYSTEM URL COUNT: runs empty jobs through a system's own SDK, as its users write them,
// and prints the figure. It fails unless each job ran once and completed. With several URLs, joined by spaces, each
// has callers and a worker of its own.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

const [measure, system, urls, count] = [...process.argv.slice(2, 5), Number(process.argv[5])];
const atOnce = 50;
// Jobs before the clock starts, so that connections are open and the code is compiled.
const warmUp = count / 10;

let [submitted, started] = [0, 0];
let onStart = () => {};
const handler = async () => onStart(++started);

const [name, tuning] = system.split(":");
const sdk = await import(`./queues/${name}.mjs`);
const queues = await Promise.all(urls.split(" ").map((url) => sdk.open(url, handler, atOnce, sdk[tuning])));

/** Has fifty callers of each queue submit so many jobs. Gives the milliseconds until the last had started, and until its end was stored. */
async function runJobs(jobs) {
  const [start, last] = [performance.now(), submitted + jobs];
  const lastStart = new Promise((resolve) => {
    onStart = (number) => number === last && resolve(performance.now());
  });
  const call = async (queue) => {
    while (submitted < last) await queue.submit(submitted++);
  };
  await Promise.all(queues.flatMap((queue) => Array.from({ length: atOnce }, () => call(queue))));
  const toStart = (await lastStart) - start;
  while (await queues[0].isRunning()) await sleep(1);
  return { toStart, toEnd: performance.now() - start };
}

const measures = {
  /** Jobs a second. */
  async rate() {
    await runJobs(warmUp);
    return (1000 * count) / (await runJobs(count)).toEnd;
  },
  /** The 99th percentile of the milliseconds from a submit to its handler's first line, with nothing else under way. */
  async pickup() {
    const waits = [];
    while (waits.length < warmUp + count) {
      await sleep(2);
      waits.push((await runJobs(1)).toStart);
    }
    return waits.slice(warmUp).sort((a, b) => a - b)[Math.ceil(0.99 * count) - 1];
  },
};

const figure = await measures[measure]();
assert.equal(started, submitted);
assert.equal(await queues[0].hasFailures(), false);
for (const queue of queues) await queue.close();
console.log(figure);

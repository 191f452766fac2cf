import { assert, test } from "../support/index.mjs";
import { check } from "./faults/long-work/checker.mjs";
import { surviveLongWork } from "./faults/long-work/judge.mjs";

const seed = Number(process.env.WEIR_TEST_SEED ?? 7480);
const timeout = 400_000;

const jobOf = ({ jobs }, wanted) => jobs.find(({ type }) => type === wanted);
const viewOf = (history, type) => history.views[jobOf(history, type).id];
const twin = (type) => (history) => history.jobs.push({ ...jobOf(history, type), id: "job_twin" });

/** Adds runs of these jobs, long before the trial. They overlap. */
function addRuns({ journal }, jobs) {
  for (const [index, { id: job }] of jobs.entries()) {
    const [run, at] = [`planted${index}`, 1000 + index];
    journal.push(
      { kind: "claimed", run, job, earliest: at, latest: at },
      { kind: "acknowledged", run, job, sent: at + 100, steps: [] },
    );
  }
}

const crowd = (count, matches) => (history) => addRuns(history, history.jobs.filter(matches).slice(0, count));
const hasKey = (job) => job.concurrency_key === "key0";

// Each spoils a true history.
const plantedFaults = {
  "an acknowledged step runs again": [
    /^step ran again/,
    (history) => {
      viewOf(history, "steps").push({ type: "job.started", data: { worker: "planted" } });
      const { job, steps } = history.journal.find(
        (entry) => entry.job === jobOf(history, "steps").id && entry.steps?.length,
      );
      history.journal.push({ kind: "step", run: "planted", job, step: steps[0] });
    },
  ],
  "a child is made twice": [/^child made twice/, twin("part")],
  "a parent sleeps for ever": [/^never ended/, (history) => (jobOf(history, "map").status = "waiting")],
  "a parent wakes before a child has ended": [
    /^woke early/,
    (history) => (jobOf(history, "map").result[0] = null),
  ],
  "a sleep is cut short": [
    /^woke early/,
    (history) =>
      viewOf(history, "sleeper").unshift({ type: "job.sleeping", data: { until: "9999-01-01T00:00:00Z" } }),
  ],
  "a tick makes two jobs": [/^tick made twice/, twin("tick")],
  "a type's concurrency is passed": [
    /^limit passed: concurrency:/,
    crowd(3, ({ type }) => type === "capped"),
  ],
  "a key's concurrency is passed": [/^limit passed: concurrency_per_key/, crowd(2, hasKey)],
  "a key's jobs run out of order": [
    /^limit passed: order/,
    (history) => addRuns(history, history.jobs.filter(hasKey).slice(0, 1)),
  ],
  "a rate is passed": [/^limit passed: rate/, crowd(4, ({ type }) => type === "paced")],
  "a user's running limit is passed": [/^limit passed: running/, crowd(9, ({ user }) => user === "mapper")],
  "a result shows twice": [
    /^wrong view/,
    (history) => viewOf(history, "steps").push({ id: "e.1", type: "job.partial_result", data: 200 }),
  ],
  "a wake voids results that should stand": [
    /^wrong view/,
    (history) =>
      (viewOf(history, "sleeper").findLast(({ type }) => type === "job.retrying").data.keep_through = null),
  ],
  "a file is cut short": [/^file lost/, (history) => (history.files[jobOf(history, "file").id] = "job")],
};

test("long work keeps its promises on SQLite while workers and the replica die", { timeout }, async (t) => {
  const sound = await surviveLongWork(t, { seed, store: "sqlite" });

  for (const [name, [complaint, plant]] of Object.entries(plantedFaults)) {
    await t.test(`the checker notices when ${name}`, () => {
      const history = structuredClone(sound);
      plant(history);
      assert.ok(check(history).some((found) => complaint.test(found)));
    });
  }
});

test("the same holds while Redis and three replicas die", { timeout }, (t) =>
  surviveLongWork(t, { seed, store: "redis" }),
);

test("the same holds on a Cluster", { timeout }, (t) => surviveLongWork(t, { seed, store: "cluster" }));

test("the same holds while PostgreSQL crashes and three replicas die", { timeout }, (t) =>
  surviveLongWork(t, { seed, store: "postgres" }),
);

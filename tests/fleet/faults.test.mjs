import { assert, test } from "../support/index.mjs";
import { acknowledgedThenLost, check } from "./faults/checker.mjs";
import { surviveFaults } from "./faults/judge.mjs";
import { Trial } from "./faults/trial.mjs";

const seed = Number(process.env.WEIR_TEST_SEED ?? 7480);
const timeout = 400_000;

const indexOf = (events, type) => events.findIndex((event) => event.type === type);

// Each spoils a true history. `events` are one reader's of a job that ran once, without progress or notices.
const plantedFaults = {
  "an acknowledged event is missing": [
    acknowledgedThenLost,
    (events) => events.splice(indexOf(events, "job.log"), 1),
  ],
  "a granted lease is missing": [acknowledgedThenLost, (events) => (events[1].data.worker = "other")],
  "an event comes twice": ["repeated", (events) => events.splice(3, 0, events[2])],
  "a batch is stored twice": ["repeated", (events) => events.splice(3, 0, { ...events[2], id: "new" })],
  "two events change places": ["order", (events) => events.splice(2, 2, events[3], events[2])],
  "a job never ends": ["final", (events) => events.pop()],
  "a job ends twice": ["final", (events) => events.push({ id: "new", type: "job.failed" })],
  "progress follows the end": ["final", (events) => events.push({ type: "job.progress" })],
  "a worker writes without its lease": [
    "overlap",
    (events) => events.splice(3, 0, { id: "new", type: "job.log", data: { run: "other", n: 1 } }),
  ],
  "readers get different ids": ["disagree", (events) => (events[2].id = "new")],
  "a reader is told of a gap": ["gap", (events) => events.splice(3, 0, { type: "system.gap" })],
  "an accepted job is gone": [acknowledgedThenLost, (_, history) => history.listed.pop()],
  "a repeated submit makes a second job": ["twin", (_, history) => history.listed.push("job_twin")],
};

test("no acknowledged work is lost while replicas, workers and Redis die", { timeout }, async (t) => {
  const sound = await surviveFaults(t, { seed });

  for (const [name, [kind, plant]] of Object.entries(plantedFaults)) {
    await t.test(`the checker notices when ${name}`, () => {
      const history = structuredClone(sound);
      const view = history.views.find(({ events }) => indexOf(events, "job.retrying") < 0);
      view.events = view.events.filter(({ type }) => /^job\.(?!progress)/.test(type));
      assert.deepEqual(check(history), []);
      plant(view.events, history);
      assert.ok(check(history).some((found) => found.kind === kind));
    });
  }
});

test("the same holds on a Cluster while slots move", { timeout }, (t) =>
  surviveFaults(t, { seed, deployment: "cluster" }),
);

test("the same holds while Sentinel promotes replicas that were cut off", { timeout }, (t) =>
  surviveFaults(t, { seed, deployment: "sentinel", rounds: 2, jobs: 100 }),
);

test("the checker notices what a failover loses when Weir waits for no replica", { timeout }, async (t) => {
  const trial = await Trial.start(t, {
    seed,
    deployment: "sentinel",
    settings: { "store.wait_replicas": 0 },
  });
  await trial.failOver();
  assert.ok(check(await trial.history()).some(({ kind }) => kind === acknowledgedThenLost));
});

test("no acknowledged work is lost while replicas and workers die and PostgreSQL crashes", { timeout }, (t) =>
  surviveFaults(t, { seed, deployment: "postgres" }),
);

test("the same holds while synchronous standbys that were cut off are promoted", { timeout }, (t) =>
  surviveFaults(t, { seed, deployment: "standby" }),
);

test("the checker notices what a promotion loses when Weir waits for no standby", { timeout }, async (t) => {
  const trial = await Trial.start(t, {
    seed,
    deployment: "asynchronous standby",
    settings: { "store.wait_replicas": 0 },
  });
  await trial.failOver();
  assert.ok(check(await trial.history()).some(({ kind }) => kind === acknowledgedThenLost));
});

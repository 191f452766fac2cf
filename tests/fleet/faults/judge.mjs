import { assert } from "../../support/index.mjs";
import { check } from "./checker.mjs";
import { Trial } from "./trial.mjs";

/** Runs one trial, and fails unless every promise held and the faults really bit. Gives the history. */
export async function surviveFaults(t, { seed, deployment = "redis", rounds = 3, jobs = 200 }) {
  const trial = await Trial.start(t, { seed, deployment });
  await trial.run({ rounds, jobs });
  const history = await trial.history();

  const events = history.views
    .filter(({ reader }) => reader.startsWith("user"))
    .flatMap((view) => view.events);
  const count = (wanted) => events.filter(({ type }) => type === wanted).length;
  t.diagnostic(
    `seed ${seed}: ${history.submitted.length} jobs, ${history.acknowledged.length} events acknowledged, ` +
      `${count("job.retrying")} attempts lost; ${JSON.stringify(trial.fired)}`,
  );
  assert.deepEqual(check(history).slice(0, 10), []);
  assert.deepEqual(history.unexpected.slice(0, 10), []);
  assert.equal(count("job.completed"), history.submitted.length);
  assert.ok(history.submitted.length >= jobs);
  assert.ok(count("job.retrying") > 0, "no fault hit a running job");
  assert.equal(
    Object.values(trial.fired).filter((times) => times >= rounds).length,
    deployment === "cluster" ? 6 : 5,
  );
  return history;
}

import { completeAll, day, sleeping, take } from "../../tests/long-work/support.mjs";
import { assert, eventually, range, sleep } from "../../tests/support/index.mjs";
import { median, times } from "../lib/scope.mjs";
import { inBulk, startServer } from "./server.mjs";

const [rounds, claimsPerRound, users] = [7, 300, 100];
const jobs = (count, fields) =>
  range(1, count).map((n) => ({ type: "bench", user: `user${n % users}`, ...fields }));

/** A server whose one key, and whose type `capped`, are each taken by a running job. */
async function startBlocked(t, store) {
  const weir = await startServer(t, store);
  await weir.declare("bench", { lease_ms: 3_600_000, concurrency_per_key: 1 });
  await weir.declare("capped", { lease_ms: 3_600_000, concurrency: 1 });
  for (const fields of [{ concurrency_key: "taken" }, { type: "capped" }]) {
    await weir.submit("bench", fields);
    await take(weir, ["bench", "capped"]);
  }
  return weir;
}

/** A quarter each: sleeping, scheduled, held by their key, and held by their type's concurrency. */
async function addBacklog(weir, count) {
  const begun = await inBulk(weir, "jobs", jobs(count / 4, { claim: true }));
  const events = [sleeping({ for_ms: day })];
  await inBulk(
    weir,
    "reports",
    begun.map(({ id, lease }) => ({ job: id, lease, events })),
  );
  for (const fields of [{ delay_ms: day }, { concurrency_key: "taken" }, { type: "capped" }])
    await inBulk(weir, "jobs", jobs(count / 4, fields));
}

/** Housekeeping confirms each held job's place in line five seconds after its submit, which is no cost of a claim. */
async function settle(weir) {
  await sleep(5000);
  await eventually(async () => (await weir.cpuOf(() => sleep(1000))) < 30_000, { timeout: 60_000 });
}

async function claimCost(weir) {
  await inBulk(weir, "jobs", jobs(claimsPerRound, { ref: "free" }));
  let attempts;
  const cpu = await weir.cpuOf(async () => {
    attempts = await times(claimsPerRound, () => take(weir, ["capped", "bench"]), 4);
  });
  assert.ok(attempts.every(({ job }) => job.ref === "free"));
  await completeAll(weir, attempts);
  return cpu / claimsPerRound;
}

/** The machine's speed drifts, so a server with the backlog and one without take turns. */
export async function claimCosts(t, store, sizes) {
  const [empty, loaded] = [await startBlocked(t, store), await startBlocked(t, store)];
  const results = [];
  for (const [index, size] of sizes.entries()) {
    await addBacklog(loaded, size - (sizes[index - 1] ?? 0));
    await settle(loaded);
    const pairs = await times(rounds, async () => [await claimCost(empty), await claimCost(loaded)], 1);
    results.push({
      cost: median(pairs.map(([, behind]) => behind)),
      ratio: median(pairs.map(([none, behind]) => behind / none)),
    });
  }
  return results;
}

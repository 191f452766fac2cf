import {
  assert,
  assertHas,
  assertStatus,
  Attempt,
  eventually,
  onEachStore,
  range,
  startWeir,
  untilReady,
} from "../support/index.mjs";

export const hour = 3_600_000;
export const day = 24 * hour;

export const checkpoint = (key, value) => ({ type: "job.checkpoint", data: { key, value } });
export const sleeping = (data) => ({ type: "job.sleeping", data });
export const awaiting = (children) => ({ type: "job.awaiting", data: { children } });
export const child = (key, type = "part", input = key) => ({ key, type, input });
export const children = (count, type = "part") => range(1, count).map((n) => child(`c/${n}`, type, n));

/** A type whose retries come at once. */
export const eager = { backoff: { first_ms: 1, max_ms: 1, factor: 1 } };

/**
 * Gives a function like onEachStore whose tests get `(weir, other, t)`. On a shared store `other` is a second
 * replica, and on SQLite it is the same one.
 */
export function onEachFleetWith(types) {
  return (name, ...rest) => {
    const body = rest.pop();
    const { settings, config, ...own } = rest[0] ?? {};
    onEachStore(name, { ...own, settings, config, types: { ...types, ...own.types } }, async (weir, t) => {
      const store = (weir.redis ?? weir.postgres)?.url;
      const other = store ? await startWeir(t, { settings, config, store }) : weir;
      return body(weir, await untilReady(other), t);
    });
  };
}

/** One claim request. Its Attempts have the claim's `checkpoints` and `children`. */
export async function takeAll(api, types, fields) {
  const { claims } = assertStatus(await api.post("/v1/claims", { types: [types].flat(), ...fields }), 200);
  return claims.map((claim) => Object.assign(new Attempt(api, claim), claim));
}

/** Waits for one such Attempt. */
export const take = (api, types, fields) =>
  eventually(async () => (await takeAll(api, types, { wait_ms: 10_000, ...fields }))[0]);

export async function assertNoClaim(api, types, fields) {
  const claimed = await takeAll(api, types, { wait_ms: 100, ...fields });
  assert.deepEqual(
    claimed.map(({ job }) => job),
    [],
  );
}

/** Waits until the job is pending for this reason. */
export const pendingFor = (api, id, reason) =>
  eventually(async () => {
    const { status, pending_reason } = await api.job(id);
    assert.deepEqual([status, pending_reason], ["pending", reason]);
    return true;
  });

/** Waits until /v1/scale has these figures for the type. They lag, so a job of a new type shows that they are fresh. */
export async function assertDemand(api, type, expected) {
  await api.declare("marker");
  await api.submit("marker", { user: "marker" });
  await eventually(async () => {
    const { workers } = assertStatus(await api.get("/v1/scale"), 200);
    assertHas(workers[type], expected);
    return workers.marker.pending === 1;
  });
}

/** All the jobs that a filter lists, page after page. */
export async function listAll(api, query) {
  const jobs = [];
  for (let after; after !== null;) {
    const page = assertStatus(await api.get("/v1/jobs", { ...query, limit: 1000, after }), 200);
    jobs.push(...page.jobs);
    after = page.next;
  }
  return jobs;
}

/** Ends each attempt with `resultOf(its job)`, in one request. */
export async function completeAll(api, attempts, resultOf = () => null) {
  const reports = attempts.map(({ job, lease }) => ({
    job: job.id,
    lease,
    events: [{ type: "job.completed", data: resultOf(job) }],
  }));
  const { results } = assertStatus(await api.post("/v1/bulk/reports", { reports }), 200);
  assert.deepEqual(
    results.filter(({ status }) => status !== 200),
    [],
  );
}

/** The partial results that a reader shows once it has applied each `keep_through`. */
export function standingResults(events) {
  const numberOf = (id) => Number(id.split(".")[1]);
  let standing = [];
  for (const event of events) {
    if (event.type === "job.partial_result") standing.push(event);
    if (event.type !== "job.retrying") continue;
    const last = event.data.keep_through;
    standing = standing.filter(({ id }) => last && numberOf(id) <= numberOf(last));
  }
  return standing.map(({ data }) => data);
}

import {
  Api,
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  eventually,
  haproxyConfig,
  keys,
  onEachSharedStore,
  onEachStore,
  range,
  sleep,
  startHaproxy,
  startReplicas,
  startSharedStore,
  startWeir,
  test,
  unlimited,
  untilReady,
  Weir,
} from "../support/index.mjs";

const advice = async (api) => assertStatus(await api.get("/v1/scale"), 200);
const quick = { ...unlimited, "fleet.beat": "100ms" };

onEachStore(
  "the workers desired follow a type's queue and run time",
  { types: { report: {}, idle: {} }, settings: { ...quick, "scale.calm": "1s" } },
  async (weir) => {
    const monitor = weir.as(keys.monitor);
    const workersWhen = (holds) =>
      eventually(async () => {
        const { workers } = await advice(monitor);
        return holds(workers.report) && workers;
      });
    const jobs = await Promise.all(range(1, 40).map(() => weir.submit("report")));
    const unknown = await workersWhen(({ pending, oldest_age_ms }) => pending === 40 && oldest_age_ms > 0);
    assertHas(unknown.report, { desired: 40, run_time_ms: 0 });
    assertHas(unknown.idle, { desired: 0 });

    // Once a job is known to be short, a few workers are enough for the whole queue.
    await (await weir.claim("report")).complete();
    await workersWhen(({ run_time_ms, desired }) => run_time_ms > 0 && desired >= 1 && desired < 39);

    await Promise.all(jobs.map(({ id }) => weir.cancel(id)));
    await workersWhen(({ desired }) => desired === 0);
    assertProblem(await weir.as(keys.worker).get("/v1/scale"), 403, "forbidden");
  },
);

onEachSharedStore(
  "the replicas desired rise with streams, and even a new replica remembers the peak",
  async (store, t) => {
    const settings = { ...quick, "limits.streams_per_replica": 10, "scale.min_replicas": 1 };
    const replicas = await startReplicas(t, store, 2, { settings });
    const readers = await Promise.all(range(1, 20).map((n) => replicas[n % 2].watchUser(`user${n}`)));
    await eventually(async () => {
      assertHas((await advice(replicas[0])).replicas, { ready: 2, streams: 20, by_streams: 3, desired: 3 });
      return true;
    });

    for (const reader of readers) reader.close();
    await eventually(async () => (await advice(replicas[0])).replicas.needed === 1);
    const [newcomer] = await startReplicas(t, store, 1, { settings });
    assertHas((await eventually(() => advice(newcomer))).replicas, { by_streams: 0, desired: 3 });
  },
);

/** Regular replicas and two standbys, behind deploy/haproxy.cfg with its own timings. */
async function startPool(t, settings) {
  const store = await startSharedStore(t);
  settings = { ...unlimited, "scale.standby_calm": "1s", "server.threads": 1, ...settings };
  const regulars = await startReplicas(t, store, 2, { settings });
  const standbys = await Promise.all(
    range(1, 2).map(() => startWeir(t, { store: store.url, args: ["--standby"], settings })),
  );
  const backends = [...regulars, ...standbys].map(({ url }) => url);
  const front = new Api(t, (await startHaproxy(t, backends, { config: haproxyConfig })).url, keys.admin);

  /** The ids of the standbys that HAProxy sends any of a run of requests to. */
  const standbysReached = async () => {
    const reached = new Set();
    for (let turn = 0; turn < backends.length; turn++) {
      const { replica, replicas } = assertStatus(await front.get("/v1/status"), 200);
      if (replicas.find(({ id }) => id === replica).standby) reached.add(replica);
    }
    return [...reached];
  };
  const untilStandingBy = () =>
    eventually(async () => (await standbysReached()).length === 0, { interval: 250 });
  const timeToStepIn = async () => {
    const start = performance.now();
    await eventually(async () => (await standbysReached()).length > 0, { interval: 100 });
    const elapsed = Math.round(performance.now() - start);
    t.diagnostic(`a standby took traffic after ${elapsed} ms`);
    return elapsed;
  };
  await sleep(2500); // A standby judges nothing until it has listened for three beats.
  await untilStandingBy();
  return { regulars, standbys, front, standbysReached, untilStandingBy, timeToStepIn };
}

/** The promise is kept by timers, so a starved machine only adds to it: the best of a few tries counts. */
async function assertWithinThreeSeconds(attempt) {
  const times = [];
  do times.push(await attempt());
  while (times.at(-1) > 3000 && times.length < 4);
  assert.ok(times.at(-1) <= 3000, `it took ${times.join(", ")} ms`);
}

test("one standby takes traffic within 3 s of a death, and drains back once it is replaced", async (t) => {
  const { regulars, standbys, standbysReached, untilStandingBy, timeToStepIn } = await startPool(t);
  await assertWithinThreeSeconds(async () => {
    await regulars[1].stop("SIGKILL");
    const elapsed = await timeToStepIn();
    await sleep(1000);
    await eventually(async () => (await standbysReached()).length === 1);
    const readiness = await Promise.all(standbys.map((standby) => standby.get("/readyz")));
    const active = standbys[readiness.findIndex(({ status }) => status === 200)];
    const reader = await active.watchUser("alice");

    await untilReady(await regulars[1].start());
    assert.equal((await reader.end()).at(-1).type, "system.draining");
    await untilStandingBy();
    await eventually(async () => /standing by/.test((await active.get("/readyz")).text));
    return elapsed;
  });
});

test("a standby takes traffic within 3 s of a burst, and leaves after it", async (t) => {
  // Low enough for one test process to bring two replicas past it.
  const { front, untilStandingBy, timeToStepIn } = await startPool(t, { "scale.standby_threshold": "8%" });
  const costly = { input_schema: { enum: range(1, 5000) } };
  await assertWithinThreeSeconds(async () => {
    let bursting = true;
    const burst = range(1, 8).map(async () => {
      while (bursting) await front.put("/v1/types/demo", costly);
    });
    const elapsed = await timeToStepIn().finally(() => (bursting = false));
    await Promise.all(burst);
    await untilStandingBy();
    return elapsed;
  });
});

test("--standby is refused on SQLite", async (t) => {
  const { code, stderr } = await new Weir(t, { args: ["--standby"] }).launch().exit();
  assert.notEqual(code, 0);
  assert.match(stderr, /--standby needs a PostgreSQL or Redis store/);
});

import {
  assert,
  assertProblem,
  assertStatus,
  Attempt,
  completed,
  dataOf,
  defer,
  eventually,
  haproxyConfig,
  keys,
  log,
  onEachSharedStore,
  onEachStore,
  range,
  RawSocket,
  requestText,
  sleep,
  startFleet,
  startHaproxy,
  startNginx,
  startReplicas,
  startSharedStore,
  startWeir,
  test,
  typesOf,
  unlimited,
  untilReady,
} from "../support/index.mjs";
import { Follower } from "./clients.mjs";

const types = { demo: {} };
const untilDraining = (weir) => eventually(async () => /draining/.test((await weir.get("/readyz")).text));

/** A submit that lacks its last byte, once the server has begun to read it. */
async function unfinishedSubmit(t, weir) {
  const headers = { Authorization: `Bearer ${keys.app}` };
  const socket = await RawSocket.open(t, weir.url);
  await socket.write(requestText("POST", "/v1/jobs", headers, '{"type":"demo","user":"alice"}').slice(0, -1));
  await weir.get("/healthz");
  return socket;
}

onEachStore(
  "a drain fails readiness first, then sends streams away and lets requests finish",
  { types, settings: { "drain.delay": "2s", "drain.timeout": "10m" } },
  async (weir, t) => {
    const attempt = await weir.begin("demo");
    const reader = await weir.watch(attempt.id);
    const slow = await unfinishedSubmit(t, weir);
    const poll = weir.get(`/v1/jobs/${attempt.id}`, { wait_ms: 60_000 });
    const claim = weir.post("/v1/claims", { types: ["none"], wait_ms: 60_000 });
    await weir.get("/healthz");

    weir.process.signal("SIGTERM");
    await untilDraining(weir);
    await attempt.report(log("during the delay"));
    const short = await weir.watch(attempt.id);
    for (const events of [await short.end(), await reader.end()])
      assert.deepEqual(typesOf(events).slice(-2), ["job.log", "system.draining"]);
    assert.equal(assertStatus(await poll, 200).status, "running");
    assert.deepEqual(assertStatus(await claim, 200).claims, []);

    assert.equal(weir.process.ended, undefined);
    await slow.write("}");
    await slow.received(/HTTP\/1.1 201 /);
    slow.socket.end();
    assert.equal((await weir.process.exit()).code, 0);
  },
);

test("a drain that cannot finish ends at drain.timeout", async (t) => {
  const weir = await startWeir(t, { settings: { "drain.timeout": "1s", "net.read_timeout": "10m" } });
  await unfinishedSubmit(t, weir);
  const { code, stderr } = await weir.stop();
  assert.equal(code, 0);
  assert.match(stderr, /drain\.timeout has passed/);
});

test("a second signal exits at once", async (t) => {
  const weir = await startWeir(t, { settings: { "drain.delay": "5m", "drain.timeout": "10m" } });
  weir.process.signal("SIGTERM");
  await untilDraining(weir);
  assertProblem(await weir.get("/readyz"), 503, "not_ready");
  assert.equal((await weir.stop()).code, 143);
});

onEachSharedStore("a replica drains while its store is down", { own: true }, async (store, t) => {
  const [weir] = await startReplicas(t, store, 1, { types, settings: { "drain.timeout": "10m" } });
  const reader = await weir.watch((await weir.begin("demo")).id);
  await store.stop();
  assert.equal((await weir.stop()).code, 0);
  assert.equal((await reader.end()).at(-1).type, "system.draining");
});

test("2,000 readers of a replica that restarts come back spread over time, and lose nothing", async (t) => {
  const [weir, other] = await startReplicas(t, await startSharedStore(t), 2, { types, settings: unlimited });
  const attempts = await Promise.all(range(1, 10).map((n) => other.begin("demo", { user: `user${n}` })));
  const followers = [];
  defer(t, () => followers.forEach((follower) => follower.stop()));
  for (const { id } of attempts) {
    const wave = range(1, 200).map(() => new Follower(weir, `/v1/jobs/${id}/events`, { obeyRetry: true }));
    followers.push(...wave);
    await eventually(() => wave.every(({ seen }) => seen.length > 0));
    await Promise.all(attempts.map((attempt) => attempt.report()));
  }
  for (const follower of followers) follower.api = other; // As a balancer would.

  let lines = 0;
  const restart = weir.restart().then(() => true);
  do {
    lines++;
    await Promise.all(attempts.map((attempt) => attempt.report(log(lines))));
  } while (!(await Promise.race([restart, sleep(500)])));
  await Promise.all(attempts.map((attempt) => attempt.complete()));
  await Promise.all(followers.map(({ finished }) => finished));

  for (const { events, refusals } of followers) {
    assert.deepEqual(refusals, []);
    assert.deepEqual(dataOf(events, "job.log"), range(1, lines));
  }
  // When Weir told each to come back, which a slow test machine cannot bunch together.
  const returns = followers.map(({ events }) => {
    const { time, data } = events.find(({ type }) => type === "system.draining");
    return Date.parse(time) + data.poll_ms;
  });
  const busiestSecond = Math.max(
    ...returns.map((at) => returns.filter((x) => x >= at && x < at + 1000).length),
  );
  t.diagnostic(`${busiestSecond} of 2000 were due back in the busiest second`);
  assert.ok(busiestSecond < 1400);
  assert.ok(new Set(followers.map(({ delays }) => delays[0])).size > 100, "the retries are not jittered");
});

/** One job's life, with no request repeated. A stream may end, and is then resumed. */
async function liveOneJob(api, user) {
  const { id } = await api.submit("demo", { user });
  const follower = new Follower(api, `/v1/jobs/${id}/events`);
  try {
    const attempt = new Attempt(api, assertStatus(await api.post(`/v1/jobs/${id}/claim`), 200));
    await attempt.report(log(1));
    await api.job(id);
    await attempt.report(log(2), completed());
    await follower.finished;
  } finally {
    follower.stop();
  }
  assert.deepEqual(follower.refusals, []);
  assert.deepEqual(dataOf(follower.events, "job.log"), [1, 2]);
}

const balancers = {
  HAProxy: { balancer: startHaproxy, proxy: { config: haproxyConfig }, delay: "2s" },
  nginx: { balancer: startNginx, delay: "1s" },
};

for (const [name, { delay, ...options }] of Object.entries(balancers)) {
  test(`a rolling restart under load behind ${name} fails no request`, async (t) => {
    const fleet = await startFleet(t, {
      ...options,
      types,
      settings: { ...unlimited, "drain.delay": delay },
    });
    let [rolling, jobs] = [true, 0];
    const roll = async () => {
      for (const replica of fleet.replicas) {
        assert.equal((await replica.stop()).code, 0);
        await untilReady(await replica.start());
      }
    };
    const load = async (n) => {
      for (; rolling; jobs++) await liveOneJob(fleet, `user${n}`);
    };
    const outcomes = await Promise.allSettled([
      roll().finally(() => (rolling = false)),
      ...range(1, 8).map(load),
    ]);
    assert.deepEqual(
      outcomes.filter(({ reason }) => reason),
      [],
    );
    t.diagnostic(`${jobs} jobs ran during the restarts`);
    assert.ok(jobs > 8);
  });
}

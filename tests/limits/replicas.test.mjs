import {
  assert,
  assertStatus,
  eventually,
  log,
  onEachSharedStore,
  range,
  unlimited,
} from "../support/index.mjs";
import {
  askForStream,
  assertRefused,
  KiB,
  levelReached,
  pin,
  reportPolitely,
  startPair,
} from "./support.mjs";

const types = { demo: {}, paced: { pace: "reader" } };
const ownEvents = "/v1/users/me/events";
const asUser = (replicas, user, fields) =>
  Promise.all(replicas.map((replica) => replica.asUser(user, fields)));

onEachSharedStore(
  "stream limits hold across replicas, and a slot freed on one is free on the other",
  async (store, t) => {
    const pair = await startPair(t, store, { settings: { "limits.streams_per_tenant": 4 } });
    const alice = await asUser(pair, "alice", { tenant: "acme" });
    const tries = await Promise.allSettled(range(1, 12).map((n) => alice[n % 2].watchUser("me")));
    const readers = tries.flatMap(({ value }) => value ?? []);
    assert.ok(readers.length <= 3, `${readers.length} were granted`);
    for (const reader of readers) reader.close();

    const held = [];
    while (held.length < 3) held.push(await eventually(() => alice[0].watchUser("me")));
    assertRefused(await askForStream(alice[1], ownEvents), 429, "limits.streams_per_user");
    const bob = await asUser(pair, "bob", { tenant: "acme" });
    await bob[1].watchUser("me");
    assertRefused(await askForStream(bob[0], ownEvents), 429, "limits.streams_per_tenant");
    held[0].close();
    await eventually(() => alice[1].watchUser("me"));
  },
);

onEachSharedStore(
  "within 20 s of a replica's death, the stream slots that it held are free",
  async (store, t) => {
    const pair = await startPair(t, store);
    const alice = await asUser(pair, "alice");
    await Promise.all(range(1, 3).map(() => alice[0].watchUser("me")));
    assertRefused(await askForStream(alice[1], ownEvents), 429, "limits.streams_per_user");
    await pair[0].stop("SIGKILL");
    await eventually(() => alice[1].watchUser("me"), { timeout: 20_000, interval: 250 });
    await Promise.all(range(1, 2).map(() => alice[1].watchUser("me")));
    assertRefused(await askForStream(alice[1], ownEvents), 429, "limits.streams_per_user");
  },
);

onEachSharedStore("rates hold across replicas", async (store, t) => {
  const settings = { "limits.requests_per_user": "1/m", "limits.job_events_per_second": "1/s" };
  const [one, two] = await startPair(t, store, { types, settings });
  const attempt = await one.begin("demo");
  assertRefused(await two.post("/v1/jobs", { type: "demo", user: "alice" }), 429, "limits.requests_per_user");
  await attempt.report(...range(1, 100).map(log));
  assertRefused(await attempt.through(two).send([log("more")]), 429, "limits.job_events_per_second");
});

onEachSharedStore("counts of jobs hold across replicas", async (store, t) => {
  const pair = await startPair(t, store, {
    types,
    settings: { "limits.pending_jobs_per_user": 8, "limits.pending_jobs": 30 },
  });
  const submit = (n, user) => pair[n % 2].post("/v1/jobs", { type: "demo", user });
  const replies = await Promise.all(range(1, 20).map((n) => submit(n, "alice")));
  assert.equal(replies.filter(({ status }) => status === 201).length, 8);
  const claims = await Promise.all(range(1, 8).map((n) => pair[n % 2].claims("demo", { max: 2 })));
  assert.equal(claims.flat().length, 5);

  for (const n of range(1, 27)) await eventually(async () => assertStatus(await submit(0, `user${n}`), 201));
  // The other replica's sum may be a second old, so take back what it lets in until then.
  await eventually(
    async () => {
      const reply = await submit(1, "late");
      if (reply.status === 201) await pair[1].cancel(reply.body.id);
      return assertRefused(reply, 503, "limits.pending_jobs");
    },
    { interval: 300 },
  );
});

onEachSharedStore("a reader on one replica paces a worker on another", async (store, t) => {
  const [one, two] = await startPair(t, store, { types, settings: unlimited });
  const attempt = await one.begin("paced");
  const reader = await two.watch(attempt.id);
  reader.pause();
  const batch = range(1, 25).map(() => log("x".repeat(10 * KiB)));
  await eventually(async () => assertRefused(await attempt.send(batch), 429, "types.paced.pace"));
  reader.resume();
  await reportPolitely(attempt, [log("going again")]);
  await reader.event(({ data }) => data === "going again");
});

onEachSharedStore("a pin reaches every replica, and so does its end", async (store, t) => {
  const [one, two] = await startPair(t, store);
  await pin(one, "overloaded");
  await levelReached(two, "overloaded");
  await pin(two, "auto");
  await levelReached(one, "normal");
});

import {
  assert,
  assertHas,
  dataOf,
  eventually,
  keys,
  log,
  onEachStoreWith,
  range,
  typesOf,
  unlimited,
} from "../support/index.mjs";
import { askForStream, assertRefused, MiB, stalledReader } from "./support.mjs";

const onEachStore = onEachStoreWith({ types: { demo: {} } });
const oneStream = { ...unlimited, "limits.streams_per_user": 1 };
const ownEvents = "/v1/users/me/events";

onEachStore("a user's fourth stream is refused, whoever opens it, except the admin", async (weir) => {
  const { id } = await weir.submit("demo");
  const [alice, app] = [await weir.asUser("alice"), weir.as(keys.app)];
  await Promise.all([alice.watch(id), alice.watchUser("me"), app.watch(id), weir.watch(id)]);
  assertRefused(await askForStream(alice, ownEvents), 429, "limits.streams_per_user");
  assertRefused(await askForStream(app, `/v1/jobs/${id}/events`), 429, "limits.streams_per_user");
  await weir.watch(id);
  await app.watchUser("bob");
  await app.watchUser("alice", { query: { tenant: "acme" } });
});

onEachStore("of many streams that race, exactly the limit are granted", async (weir) => {
  const alice = await weir.asUser("alice");
  const tries = await Promise.allSettled(range(1, 20).map(() => alice.watchUser("me")));
  assert.equal(tries.filter(({ status }) => status === "fulfilled").length, 3);
});

onEachStore(
  "streams are limited for each session, tenant and address",
  {
    settings: { "limits.streams_per_session": 1, "limits.streams_per_tenant": 2, "limits.streams_per_ip": 4 },
  },
  async (weir) => {
    const tab = await weir.asUser("alice", { tenant: "acme", session: "one" });
    await tab.watchUser("me");
    assertRefused(await askForStream(tab, ownEvents), 429, "limits.streams_per_session");
    await (await weir.asUser("alice", { tenant: "acme", session: "two" })).watchUser("me");
    const colleague = await weir.asUser("bob", { tenant: "acme" });
    assertRefused(await askForStream(colleague, ownEvents), 429, "limits.streams_per_tenant");

    // The refused ones have kept no share of the address's four.
    const carol = await weir.asUser("carol");
    await eventually(() => carol.watchUser("me"));
    await carol.watchUser("me");
    const headers = { "x-forwarded-for": "192.0.2.1" };
    assertRefused(await askForStream(carol, ownEvents, { headers }), 429, "limits.streams_per_ip");
    await weir.as(keys.app).watchUser("carol");
  },
);

onEachStore(
  "behind a trusted proxy, each forwarded address has its own limit",
  { settings: { "limits.streams_per_ip": 1, "net.trusted_proxies": "127.0.0.1" } },
  async (weir) => {
    const alice = await weir.asUser("alice");
    const from = (address) => ({ headers: { "x-forwarded-for": address } });
    await alice.watchUser("me", from("192.0.2.1"));
    await alice.watchUser("me", from("192.0.2.2"));
    const claimed = from("192.0.2.3, 192.0.2.1");
    assertRefused(await askForStream(alice, ownEvents, claimed), 429, "limits.streams_per_ip");
  },
);

onEachStore(
  "a reader that resumes over its limit gets a short stream",
  { settings: oneStream },
  async (weir) => {
    const attempt = await weir.begin("demo");
    const alice = await weir.asUser("alice");
    const { id: after } = await (await alice.watch(attempt.id)).event("job.started");
    await attempt.report(log("missed"));
    const short = await alice.watch(attempt.id, { headers: { "last-event-id": after } });
    const events = await short.end();
    assert.deepEqual(typesOf(events), ["system.ready", "job.log", "system.limited"]);
    assertHas(events.at(-1).data, { limit: "limits.streams_per_user", poll_ms: 2000 });
    assert.ok(short.frames.findLast((frame) => frame.retry).retry > 0);
  },
);

onEachStore(
  "a full replica sends short streams, and past its budget for those, only the notice",
  { settings: { "limits.streams_per_replica": 1, "limits.short_reads": "1/m" } },
  async (weir) => {
    const { id } = await weir.submit("demo");
    await weir.watch(id);
    const page = await (await weir.watch(id)).end();
    assert.deepEqual(typesOf(page), ["system.ready", "job.queued", "system.limited"]);
    assert.equal(page.at(-1).data.limit, "limits.streams_per_replica");
    const bare = await (await weir.watch(id)).end();
    assert.deepEqual(typesOf(bare), ["system.limited"]);
    assert.ok(bare[0].data.poll_ms > page.at(-1).data.poll_ms);
  },
);

onEachStore(
  "a slot is freed however its stream ends",
  { settings: { ...oneStream, "streams.stall_timeout": "500ms" } },
  async (weir, t) => {
    const endings = {
      closed: async (api, attempt) => (await api.watch(attempt.id)).close(),
      reset: async (api) => (await stalledReader(t, api, ownEvents)).socket.resetAndDestroy(),
      halfClosed: async (api) => (await stalledReader(t, api, ownEvents)).socket.end(),
      completed: (api, attempt) => api.watch(attempt.id).then(() => attempt.complete()),
      erased: (api, attempt) => api.watch(attempt.id).then(() => weir.delete(`/v1/jobs/${attempt.id}`)),
      stalled: (api, attempt) =>
        stalledReader(t, api, ownEvents).then(() => attempt.report(log("x".repeat(7 * MiB)))),
      expired: async (api, { job }) => (await weir.asUser(job.user, { ttl_ms: 1 })).watchUser("me"),
    };
    const check = async ([user, openAndEnd]) => {
      const api = await weir.asUser(user);
      await openAndEnd(api, await weir.begin("demo", { user }));
      await eventually(() => api.watchUser("me"));
      assertRefused(await askForStream(api, ownEvents), 429, "limits.streams_per_user");
    };
    await Promise.all(Object.entries(endings).map(check));
  },
);

onEachStore(
  "a stream that Weir ends has freed its slot before the reader can tell",
  { settings: { ...oneStream, "streams.max_age": "50ms" } },
  async (weir) => {
    const alice = await weir.asUser("alice");
    for (let turn = 0; turn < 5; turn++) await (await alice.watchUser("me")).end();
  },
);

onEachStore(
  "a stream that was closed for stalling resumes with nothing lost",
  { settings: { ...oneStream, "streams.stall_timeout": "300ms" } },
  async (weir) => {
    const attempt = await weir.begin("demo");
    const alice = await weir.asUser("alice");
    const first = await alice.watch(attempt.id);
    first.pause();
    await attempt.report(...range(1, 800).map((n) => log({ n, text: "x".repeat(10_000) })));
    (await eventually(() => alice.watchUser("me"))).close();
    await attempt.complete();
    first.resume();
    const events = await first.end();
    assert.ok(!typesOf(events).includes("job.completed"));
    events.push(...(await weir.events(attempt.id, { after: first.cursor })));
    assert.deepEqual(
      dataOf(events, "job.log").map(({ n }) => n),
      range(1, 800),
    );
  },
);

onEachStore(
  "waiting polls and claims have ceilings of their own",
  { settings: { "limits.waiting_polls": 2, "limits.waiting_polls_per_user": 1, "limits.waiting_claims": 1 } },
  async (weir) => {
    const [hers, his] = [await weir.begin("demo"), await weir.begin("demo", { user: "bob" })];
    const app = weir.as(keys.app);
    // Of two at once, one waits and the other is refused.
    const waiting = [];
    const twice = (send) => {
      waiting.push(send(), send());
      return Promise.race(waiting.slice(-2));
    };
    const poll = (api, { id }) => api.get(`/v1/jobs/${id}`, { wait_ms: 60_000 });
    assertRefused(await twice(() => poll(app, hers)), 429, "limits.waiting_polls_per_user");
    assertRefused(await twice(() => poll(weir, his)), 503, "limits.waiting_polls");
    const claim = () => weir.post("/v1/claims", { types: ["demo"], wait_ms: 60_000 });
    assertRefused(await twice(claim), 503, "limits.waiting_claims");

    await Promise.all([hers.complete(), weir.cancel(his.id), weir.submit("demo")]);
    const statuses = (await Promise.all(waiting)).map(({ status }) => status);
    assert.equal(statuses.filter((status) => status === 200).length, 3);
    assert.equal((await poll(app, hers)).status, 200);
  },
);

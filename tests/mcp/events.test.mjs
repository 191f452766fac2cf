import {
  assert,
  assertHas,
  assertStatus,
  dataOf,
  eventually,
  log,
  onEachStoreWith,
  partial,
  range,
  typesOf,
  unlimited,
} from "../support/index.mjs";
import {
  assertRpcError,
  connect,
  connectWithEvents,
  eventsUntilEnd,
  grantOf,
  RawClient,
} from "./support.mjs";

const onEachStore = onEachStoreWith({
  types: { demo: { public: true, reply: "at_once" } },
  settings: { ...unlimited, "streams.poll_interval": "100ms" },
});

for (const delivery of ["push", "poll"]) {
  onEachStore(`a hand-off's cursor replays the whole job, by ${delivery}`, async (weir, t) => {
    const { events, client } = await connectWithEvents(t, weir);
    const { id: job, cursor } = grantOf(await client.call("demo"));
    const attempt = await weir.claim("demo");
    await attempt.report(log("early"));
    const subscription = await events.subscribe({ name: "weir.job", arguments: { job }, cursor, delivery });
    const reading = eventsUntilEnd(subscription);
    await attempt.report(partial("late"));
    await attempt.complete("done");
    assert.deepEqual(
      (await reading).filter(({ type }) => type !== "job.snapshot"),
      await weir.events(job),
    );
    assert.deepEqual(dataOf(await reading, "job.log"), ["early"]);
  });
}

onEachStore(
  "a user's events cover all their jobs and nobody else's, and can be filtered",
  async (weir, t) => {
    const { events } = await connectWithEvents(t, weir);
    const sources = (await events.list()).events.map(({ name }) => name);
    assert.deepEqual(sources, ["weir.job", "weir.user"]);
    const [one, other] = [await weir.begin("demo"), await weir.begin("demo")];
    const foreign = await weir.begin("demo", { user: "bob" });
    const types = ["job.log", "job.completed"];
    const reading = eventsUntilEnd(await events.subscribe({ name: "weir.user", arguments: { types } }));
    for (const [n, attempt] of [one, foreign, other].entries()) await attempt.report(partial(n), log(n));
    await other.complete();
    assert.deepEqual(typesOf(await reading), ["job.log", "job.log", "job.completed"]);
    assert.deepEqual(dataOf(await reading, "job.log"), [0, 2]);
  },
);

onEachStore("a poll pages, starts from now without a cursor, and admits lost history", async (weir) => {
  const client = new RawClient(await weir.asUser("alice"));
  const attempt = await weir.begin("demo");
  const job = { name: "weir.job", arguments: { job: attempt.id } };
  const now = await client.result("events/poll", job);
  assert.deepEqual(now.events, []);
  await attempt.report(...range(1, 3).map(log));
  const first = await client.result("events/poll", { ...job, cursor: now.cursor, maxEvents: 2 });
  const second = await client.result("events/poll", { ...job, cursor: first.cursor });
  assert.deepEqual(
    [first, second].map(({ events, hasMore }) => [events.map(({ data }) => data.data), hasMore]),
    [
      [[1, 2], true],
      [[3], false],
    ],
  );
  const fromAnotherStore = now.cursor.replace(/^./, (first) => (first === "a" ? "b" : "a"));
  assert.ok((await client.result("events/poll", { ...job, cursor: fromAnotherStore })).truncated);

  const bob = new RawClient(await weir.asUser("bob"));
  assertRpcError(await bob.request("events/poll", job), 200, -32023);
  assertRpcError(await client.request("events/poll", { name: "weather" }), 200, -32023);
  assertRpcError(await client.request("events/poll", { ...job, cursor: "soon" }), 200, -32602, /cursor/);
});

const oneStream = { settings: { "limits.streams_per_user": 1 } };

onEachStore("an idle event stream beats with its cursor, and holds a slot", oneStream, async (weir) => {
  const client = new RawClient(await weir.asUser("alice"));
  const { stream } = await client.open("events/stream", { name: "weir.user", heartbeatMs: 100 });
  const beat = await stream.event(({ method }) => method === "notifications/events/heartbeat");
  assertHas(stream.events[0].params, { cursor: beat.params.cursor, truncated: false, heartbeatMs: 100 });
  assert.ok(stream.frames.every(({ id }) => id === undefined));
  const refusal = assertRpcError(await client.request("events/stream", { name: "weir.user" }), 200, -32025);
  assert.equal(refusal.data.limit, "limits.streams_per_user");
});

onEachStore("a job is a resource that a legacy client can read and subscribe to", async (weir, t) => {
  const [alice, bob] = [await connect(t, weir, "sdk"), await connect(t, weir, "sdk", { user: "bob" })];
  const [{ uriTemplate }] = (await alice.listResourceTemplates()).resourceTemplates;
  const uri = uriTemplate.replace("{id}", grantOf(await alice.call("demo")).id);
  for (const client of [alice, bob]) await client.subscribeResource({ uri });
  const attempt = await weir.claim("demo");
  // The client opens its stream in the background, and nothing is replayed on it.
  await eventually(async () => {
    await attempt.report({ type: "job.progress", data: { message: `${Date.now()}` } });
    return alice.heard("notifications/resources/updated").some((params) => params.uri === uri);
  });
  await attempt.complete("done");
  const [{ text }] = (await alice.readResource({ uri })).contents;
  assertHas(JSON.parse(text), { status: "completed", result: "done" });
  await assert.rejects(bob.readResource({ uri }), { code: -32002 });
  assert.deepEqual(bob.heard("notifications/resources/updated"), []);
});

onEachStore("a modern listener hears of the resources that it named, and of new tools", async (weir) => {
  const client = new RawClient(await weir.asUser("alice"));
  const notifications = { toolsListChanged: true, resourceSubscriptions: ["app://cart"] };
  const { stream } = await client.open("subscriptions/listen", { notifications });
  assert.deepEqual((await stream.event(() => true)).params.notifications, notifications);
  for (const uri of ["app://other", "app://cart"])
    assertStatus(await weir.post("/v1/users/alice/events", { type: "resource.updated", data: { uri } }), 200);
  const update = await stream.event(({ method }) => method === "notifications/resources/updated");
  assertHas(update.params, { uri: "app://cart", _meta: { "io.modelcontextprotocol/subscriptionId": 1 } });
  await weir.declare("another", { public: true });
  await stream.event(({ method }) => method === "notifications/tools/list_changed");
});

const view = {
  html: "<!doctype html><p>Hi",
  meta: { ui: { csp: { connectDomains: ["https://cdn.test"] } } },
};
const withViews = { types: { shown: { public: true, view }, internal: { view } } };

onEachStore("a type's view is a ui:// resource that may reach Weir", withViews, async (weir, t) => {
  const client = await connect(t, weir, "modern");
  const { resourceUri: uri } = (await client.listTools()).tools.find(({ name }) => name === "shown")._meta.ui;
  assert.deepEqual(
    (await client.listResources()).resources.map((resource) => resource.uri),
    [uri],
  );
  assertHas((await client.readResource({ uri })).contents[0], {
    mimeType: "text/html;profile=mcp-app",
    text: view.html,
    _meta: { ui: { csp: { connectDomains: [weir.url, "https://cdn.test"] } } },
  });
  await assert.rejects(client.readResource({ uri: uri.replace("shown", "internal") }), { code: -32602 });
});

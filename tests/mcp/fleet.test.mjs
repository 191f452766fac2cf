// The official clients against three replicas, behind an HAProxy that takes each request to the next in turn.
import {
  assert,
  dataOf,
  eventually,
  log,
  progress,
  question,
  range,
  sleep,
  startFleet,
  test,
  unlimited,
} from "../support/index.mjs";
import {
  connect,
  connectWithEvents,
  connectWithTasks,
  eventsUntilEnd,
  grantOf,
  RawClient,
  startLegacyTask,
  textOf,
  withEachClient,
} from "./support.mjs";

const types = { demo: { public: true, lease_ms: 120_000 }, prompt: { public: true, reply: "at_once" } };
const startWith = (settings, options) => (t) =>
  startFleet(t, { types, settings: { ...unlimited, "mcp.reply_within": "off", ...settings }, ...options });
// With no keep-alive to write, Weir learns that a client has left only if the proxy says so.
const start = startWith({ "streams.keepalive": "5m" });
const answers = { elicitation: () => ({ action: "accept", content: { answer: "blue" } }) };
const colour = question({ key: "colour", message: "Which colour?", park: true });

/** Stops the replica that holds something in this queue, as its metrics tell. */
async function stopHolder(fleet, queue, signal = "SIGKILL") {
  const holds = async (replica) =>
    new RegExp(`^weir_queue_depth{queue="${queue}"} [1-9]`, "m").test((await replica.get("/metrics")).text);
  const holder = await eventually(async () => {
    for (const replica of fleet.replicas) if (await holds(replica)) return replica;
  });
  fleet.replicas.splice(fleet.replicas.indexOf(holder), 1);
  return holder.stop(signal);
}

withEachClient("one conversation is served by every replica", start, { answers }, async (client, fleet) => {
  const seen = [];
  for (const _ of range(1, 3)) assert.equal((await client.listTools()).tools[0].name, "demo");
  const call = client.call("demo", {}, { onprogress: (each) => seen.push(each.progress) });
  const first = await fleet.claim("demo");
  await first.report(progress({ percent: 50 }));
  await eventually(() => seen.includes(50));
  await first.report(colour);
  const second = await fleet.claim("demo");
  await second.complete(second.job.questions[0].answer);
  assert.equal(textOf(await call), '"blue"');

  for (const _ of range(1, 3)) {
    const abort = new AbortController();
    const abandoned = client.call("demo", {}, { signal: abort.signal });
    const { id } = await fleet.claim("demo");
    abort.abort();
    await assert.rejects(abandoned);
    await fleet.jobWhen(id, "canceled");
  }
});

test("a session opened on one replica keeps its log level and its end on the others", async (t) => {
  const fleet = await start(t);
  const token = await fleet.token("alice");
  const [a, b, c] = fleet.replicas.map((replica) => replica.as(token));
  const client = await RawClient.session(a);
  await client.through(b).result("logging/setLevel", { level: "error" });
  const { stream } = await client.through(c).open("tools/call", { name: "demo" });
  const attempt = await fleet.claim("demo");
  await attempt.report(log("chatter"), { ...log("fire"), level: "error" });
  await attempt.complete();
  const logged = (await stream.end()).slice(0, -1).map(({ params }) => params.data);
  assert.deepEqual(logged, ["fire"]);
  assert.equal((await client.through(b).send("DELETE")).status, 204);
  assert.equal((await client.request("ping")).status, 404);
});

for (const kind of ["sdk", "legacy"]) {
  test(`the ${kind} client's call resumes when its replica is killed`, async (t) => {
    const fleet = await start(t);
    const client = await connect(t, fleet, kind);
    const logged = () => client.heard("notifications/message").map(({ data }) => data);
    const call = client.call("demo");
    const attempt = await fleet.claim("demo");
    await attempt.report(log(1), log(2));
    await eventually(() => logged().length === 2);
    await stopHolder(fleet, "mcp_calls");
    const survivor = attempt.through(fleet.replicas[0]);
    await survivor.report(log(3));
    await survivor.complete("whole");
    assert.equal(textOf(await call), '"whole"');
    assert.deepEqual(logged(), [1, 2, 3]);
  });
}

test("tasks of both forms outlive a replica, and their questions are answered through another", async (t) => {
  const fleet = await start(t);
  const legacy = await startLegacyTask(await connect(t, fleet, "sdk", { answers }), "demo");
  const tasks = await connectWithTasks(t, fleet, { answers, user: "bob" });
  const { taskId } = (await tasks.callTool({ name: "demo", arguments: {} })).task;
  const attempts = [await fleet.claim("demo"), await fleet.claim("demo")];
  await fleet.replicas.shift().stop("SIGKILL");

  const [survivor] = fleet.replicas;
  for (const attempt of attempts) await attempt.through(survivor).report(colour);
  assert.equal((await tasks.get(taskId)).status, "input_required");
  await tasks.update(taskId, { colour: answers.elicitation() });
  for (const _ of attempts) {
    const attempt = await survivor.claim("demo");
    await attempt.complete(attempt.job.questions[0].answer);
  }
  assert.equal(textOf(await legacy.result), '"blue"');
  assert.equal(textOf((await tasks.waitFor(taskId)).result), '"blue"');
});

test("an event stream goes on from its cursor when its replica is killed", async (t) => {
  const fleet = await start(t);
  const { events, client } = await connectWithEvents(t, fleet);
  const { id: job, cursor } = grantOf(await client.call("prompt"));
  const attempt = await fleet.claim("prompt");
  const reading = eventsUntilEnd(await events.subscribe({ name: "weir.job", arguments: { job }, cursor }));
  await attempt.report(...range(1, 50).map(log));
  await stopHolder(fleet, "streams");
  const survivor = attempt.through(fleet.replicas[0]);
  await survivor.report(...range(51, 100).map(log));
  await survivor.complete();
  assert.deepEqual(dataOf(await reading, "job.log"), range(1, 100));
});

test("a call that cannot resume is handed its job's id when its replica drains", async (t) => {
  const fleet = await start(t);
  const client = await connect(t, fleet, "modern");
  const call = client.call("demo");
  const attempt = await fleet.claim("demo");
  assert.equal((await stopHolder(fleet, "mcp_calls", "SIGTERM")).code, 0);
  const { id: job, status } = grantOf(await call);
  assert.deepEqual([job, status], [attempt.id, "running"]);
  await attempt.complete("went on");
  assert.equal(textOf(await client.call("weir_wait", { job })), '"went on"');
});

test("keep-alives hold calls and streams open through a proxy that cuts idle connections", async (t) => {
  const fleet = await startWith({ "streams.keepalive": "200ms" }, { proxy: { idleTimeout: "2s" } })(t);
  const alice = await fleet.asUser("alice");
  const [legacy, current] = [await RawClient.session(alice), new RawClient(alice)];
  const { stream: listening } = await legacy.send("GET");
  const calls = [legacy.call("demo"), current.call("demo")];
  const attempts = [await fleet.claim("demo"), await fleet.claim("demo")];
  const watching = await alice.watch(attempts[0].id);
  await sleep(6000);
  assert.deepEqual([listening.ended, watching.ended], [false, false]);
  for (const attempt of attempts) await attempt.complete("heard");
  assert.deepEqual((await Promise.all(calls)).map(textOf), ['"heard"', '"heard"']);
});

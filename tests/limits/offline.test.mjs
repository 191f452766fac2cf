import { createHmac } from "node:crypto";
import { text as readText } from "node:stream/consumers";
import {
  assert,
  assertHas,
  assertStatus,
  eventually,
  onEachStoreWith,
  range,
  serveHttp,
  sleep,
  unlimited,
} from "../support/index.mjs";
import { assertRefused, logged, pin, reload } from "./support.mjs";

const onEachStore = onEachStoreWith({
  types: { demo: {}, patient: { on_full: "defer" } },
  settings: { "webhook.backoff": "50ms" },
  config: "",
});
const tinyQueue = { settings: { "limits.pending_jobs": 1, "limits.deferred_jobs": 2 } };
const submitPatient = (weir) => weir.post("/v1/jobs", { type: "patient", user: "alice", input: "private" });
const key = Buffer.from("a key for signing, 32 bytes long");

/** Points the replica at a receiver that answers with `statusFor(delivery)`, and gives its deliveries. */
async function receiveWebhooks(t, weir, statusFor = () => 204, more = "") {
  const deliveries = [];
  const url = await serveHttp(t, async (request, response) => {
    const text = await readText(request);
    const delivery = { headers: request.headers, text, event: JSON.parse(text) };
    deliveries.push(delivery);
    response.writeHead((delivery.status = await statusFor(delivery))).end();
  });
  await reload(
    weir,
    `[[webhooks]]\nurl = "${url}/hook"\nsecret = "whsec_${key.toString("base64")}"\n${more}`,
  );
  return deliveries;
}

onEachStore(
  "deferred jobs run in order when there is room, and a webhook tells of the end",
  tinyQueue,
  async (weir, t) => {
    const deliveries = await receiveWebhooks(t, weir, undefined, 'types = ["patient"]');
    const blocker = await weir.submit("demo");
    const [first, second] = [
      assertStatus(await submitPatient(weir), 202),
      assertStatus(await submitPatient(weir), 202),
    ];
    assertHas(first, { status: "pending", pending_reason: "deferred" });
    assertRefused(await submitPatient(weir), 503, "limits.deferred_jobs");
    assert.deepEqual(await weir.claims("patient"), []);

    await pin(weir, "busy");
    await weir.cancel(blocker.id);
    assert.deepEqual(await weir.claims("patient", { wait_ms: 1000 }), [], "they wait while it is busy");
    await pin(weir, "auto");
    for (const { id } of [first, second]) {
      const attempt = await weir.claim("patient");
      assert.equal(attempt.id, id);
      await attempt.complete({ of: id });
    }

    await eventually(() => deliveries.length === 2);
    const { headers, text, event } = deliveries.find((each) => each.event.job === first.id);
    assertHas(event, { type: "job.completed", data: { of: first.id }, job_type: "patient", user: "alice" });
    const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${text}`;
    assert.equal(
      headers["webhook-signature"],
      `v1,${createHmac("sha256", key).update(signed).digest("base64")}`,
    );
    assert.ok(Math.abs(headers["webhook-timestamp"] - Date.now() / 1000) < 300);
  },
);

onEachStore("a result_url shows a page to a browser and JSON to a program", tinyQueue, async (weir) => {
  const blocker = await weir.submit("demo");
  const { id, result_url } = assertStatus(await submitPatient(weir), 202);
  const { origin, pathname, search } = new URL(result_url);
  assert.equal(origin, weir.url);
  const anybody = weir.as(undefined);
  const open = (accept) => anybody.get(pathname + search, {}, { accept });
  const waiting = await open("text/html,application/xhtml+xml,*/*;q=0.8");
  assert.match(waiting.text, /<h1>Your job is in line/);
  assert.ok(waiting.headers.refresh);
  assertHas((await open("*/*")).body, { id, status: "pending", result: null });

  await weir.restart();
  await weir.cancel(blocker.id);
  await (await weir.claim("patient")).complete("<b>{bold}</b> & more");
  const [page, json] = [await open("text/html"), await open("application/json")];
  assert.match(page.text, /&lt;b&gt;{bold}&lt;\/b&gt; &amp; more/);
  assert.equal(page.headers.refresh, undefined);
  assertHas(json.body, { status: "completed", result: "<b>{bold}</b> & more" });
  assert.doesNotMatch(page.text + json.text, /private|alice/);

  for (const path of [pathname, `${pathname}${search}x`, pathname.replace(id, blocker.id) + search]) {
    assertStatus(await anybody.get(path), 404);
  }
});

onEachStore(
  "a webhook outlives a crash, whether it had failed or was on its way",
  { settings: { "webhook.timeout": "2s", "webhook.attempts": 100 } },
  async (weir, t) => {
    const [refused, unanswered] = [await weir.begin("demo"), await weir.begin("demo")];
    let restarted = false;
    const deliveries = await receiveWebhooks(t, weir, ({ event }) => {
      if (restarted) return 200;
      return event.job === refused.id ? 500 : new Promise(() => {});
    });
    await Promise.all([refused.fail("no luck"), weir.cancel(unanswered.id)]);
    await eventually(() => new Set(deliveries.map(({ event }) => event.job)).size === 2);
    await weir.stop("SIGKILL");
    restarted = true;
    await weir.start();

    const taken = () => deliveries.filter(({ status }) => status === 200);
    await eventually(() => new Set(taken().map(({ event }) => event.type)).size === 2);
    for (const { headers, event } of deliveries) {
      assert.equal(headers["webhook-id"], event.job);
      assert.equal(event.type, event.job === refused.id ? "job.failed" : "job.canceled");
    }
  },
);

onEachStore(
  "a webhook is given up after its attempts",
  { settings: { "webhook.attempts": 3 } },
  async (weir, t) => {
    const deliveries = await receiveWebhooks(t, weir, () => 503);
    await (await weir.begin("demo")).complete();
    const { cause } = await eventually(() => logged(weir, "webhook given up")[0]);
    assert.equal(cause, "it answered 503");
    assert.equal(deliveries.length, 3);
  },
);

onEachStore(
  "a burst of endings reaches the receiver a few at a time, each once",
  { settings: { ...unlimited, "webhook.concurrency": 4 } },
  async (weir, t) => {
    let [open, mostOpen] = [0, 0];
    const deliveries = await receiveWebhooks(t, weir, async () => {
      mostOpen = Math.max(mostOpen, ++open);
      await sleep(5);
      open--;
      return 200;
    });
    const attempts = await Promise.all(range(1, 100).map(() => weir.begin("demo")));
    await Promise.all(attempts.map((attempt) => attempt.complete()));
    await eventually(() => deliveries.length >= 100);
    assert.deepEqual(deliveries.map(({ event }) => event.job).sort(), attempts.map(({ id }) => id).sort());
    assert.ok(mostOpen <= 4, `${mostOpen} at once`);
  },
);

onEachStore(
  "a job that owes a webhook is not erased to make room",
  { settings: { "limits.owner_bytes": "100KiB", "webhook.attempts": 100 } },
  async (weir, t) => {
    let status = 503;
    await receiveWebhooks(t, weir, () => status);
    const input = "x".repeat(60_000);
    const attempt = await weir.begin("demo", { input });
    await attempt.complete();
    const submit = () => weir.post("/v1/jobs", { type: "demo", user: "alice", input });
    assertRefused(await submit(), 429, "limits.owner_bytes");
    status = 204;
    await eventually(async () => (await submit()).status === 201);
    assertStatus(await weir.get(`/v1/jobs/${attempt.id}`), 404);
  },
);

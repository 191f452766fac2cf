import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  eventually,
  onEachStoreWith,
  range,
  sleep,
  unlimited,
} from "../support/index.mjs";
import { receiveWebhooks } from "./receiver.mjs";
import { logged } from "./support.mjs";

const onEachStore = onEachStoreWith({
  types: { demo: {} },
  settings: { "webhook.backoff": "50ms" },
  config: "",
});
const undelivered = async (weir) => (await weir.jobs({ undelivered: true })).map(({ id }) => id);

async function endJob(weir) {
  const attempt = await weir.begin("demo");
  await attempt.complete("done");
  return attempt.id;
}

function whenGivenUp(weir, id) {
  return eventually(async () => (await weir.job(id)).webhooks?.find(({ next_try_at }) => !next_try_at));
}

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
  "by default a receiver is tried far more than a dozen times",
  { settings: { "webhook.backoff": "1ms" } },
  async (weir, t) => {
    const deliveries = await receiveWebhooks(t, weir, () => (deliveries.length <= 12 ? 500 : 204));
    await endJob(weir);
    await eventually(() => deliveries.at(-1)?.status === 204);
  },
);

onEachStore("Retry-After puts the next try off, as seconds or as a date", async (weir, t) => {
  const waits = [() => "2", () => new Date(Date.now() + 3000).toUTCString()];
  const deliveries = await receiveWebhooks(t, weir, () =>
    waits.length > 0 ? [429, { "retry-after": waits.shift()() }] : 204,
  );
  await endJob(weir);
  await eventually(() => deliveries.length === 3);
  for (const index of [1, 2]) assert.ok(deliveries[index].at - deliveries[index - 1].at >= 1900);
});

onEachStore(
  "410 ends the tries; the job stays in view past its retention, until an operator sends it again",
  { settings: { "retention.jobs": "200ms" } },
  async (weir, t) => {
    let status = 410;
    const deliveries = await receiveWebhooks(t, weir, () => status);
    const id = await endJob(weir);
    const delivery = await whenGivenUp(weir, id);
    assertHas(delivery, { tries: 1, cause: "it answered 410" });
    assert.match(delivery.receiver, /^http:\/\/127.0.0.1:\d+$/, "the path may be a secret");
    assert.equal((await (await weir.asUser("alice")).job(id)).webhooks, undefined);

    await weir.restart();
    await eventually(async () =>
      /^weir_jobs_undelivered{type="demo"} 1$/m.test((await weir.get("/metrics")).text),
    );
    assert.match(
      (await weir.cli(["jobs", "--undelivered"])).stdout,
      RegExp(`${id}.*webhook: it answered 410`),
    );
    assert.match((await weir.cli(["jobs", "show", id])).stdout, /Webhook .*it answered 410; given up/);
    await sleep(500);
    assert.equal(deliveries.length, 1);

    status = 204;
    assertHas(await weir.cli(["resend", id]), { code: 0, stdout: `${id}\n` });
    await eventually(async () => (await weir.get(`/v1/jobs/${id}`)).status === 404);
    assert.equal(deliveries.length, 2);
    assert.equal(deliveries[1].text, deliveries[0].text);
  },
);

onEachStore(
  "all that was given up can be sent at once, also to a receiver that has moved",
  { settings: { ...unlimited, "webhook.attempts": 1 } },
  async (weir, t) => {
    await receiveWebhooks(t, weir, () => 500);
    const ids = await Promise.all(range(1, 60).map(() => endJob(weir)));
    for (const id of ids) await whenGivenUp(weir, id);

    const deliveries = await receiveWebhooks(t, weir);
    assertHas(await weir.cli(["resend", "--all"]), { code: 0 });
    await eventually(() => deliveries.length >= ids.length);
    assert.deepEqual(deliveries.map(({ event }) => event.job).sort(), ids.sort());
    assert.deepEqual(await undelivered(weir), []);
  },
);

onEachStore("only an ended job that some webhook wants can be sent again", async (weir) => {
  const attempt = await weir.begin("demo");
  const resend = (api) => api.post(`/v1/jobs/${attempt.id}/resend`);
  assertProblem(await resend(weir), 409, "not_ended");
  await attempt.complete();
  assertProblem(await resend(weir), 409, "no_webhook");
  assertStatus(await resend(await weir.asUser("alice")), 403);
  assertHas(await weir.cli(["resend"]), { code: 64 });
});

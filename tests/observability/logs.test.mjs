import {
  assert,
  assertStatus,
  completed,
  eventually,
  failed,
  keys,
  log,
  partial,
  progress,
  question,
  range,
  startWeir,
  test,
  tokenSecret,
  unlimited,
} from "../support/index.mjs";
import { logged, metricsBecome, scrape } from "./support.mjs";

const types = { demo: { public: true } };
const traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
const lineOf = (weir, message, matches = () => true) => eventually(() => logged(weir, message).find(matches));

test("an event's line says whose it is and how late, and the trace reaches the worker and every line", async (t) => {
  const weir = await startWeir(t, { types });
  const who = { user: "alice", tenant: "acme", session: "tab-1" };
  const { id } = assertStatus(await weir.post("/v1/jobs", { type: "demo", ...who }, { traceparent }), 201);
  const reader = await weir.watch(id, { format: "ndjson" });
  const attempt = await weir.claim("demo", { worker: "w1" });
  assert.equal(attempt.job.traceparent, traceparent);
  const worker_time = new Date(Date.now() - 7000).toISOString();
  await attempt.report({ ...completed(), time: worker_time });
  await reader.end();

  const { time, send_time, lag_ms, ...line } = await lineOf(
    weir,
    "event sent",
    (e) => e.type === "job.completed",
  );
  const event = { event: reader.cursor, type: "job.completed", channel: "ndjson", worker_time };
  assert.deepEqual(line, { level: "info", message: "event sent", job: id, ...who, traceparent, ...event });
  assert.ok(
    Math.abs(Date.parse(send_time) - Date.parse(worker_time) - lag_ms) <= 1 && lag_ms >= 7000 && time,
  );
  for (const message of ["job submitted", "job started", "job ended", "stream closed"]) {
    const found = await lineOf(weir, message);
    assert.deepEqual([found.job, found.session, found.traceparent], [id, "tab-1", traceparent], message);
  }
});

test("frequent events are sampled and summed up; changes, ends and closes are all there", async (t) => {
  const settings = { ...unlimited, "log.events_per_second": 2, "log.summary_interval": "200ms" };
  const weir = await startWeir(t, { types, settings });
  const began = Date.now();
  for (const _ of range(1, 20)) {
    const attempt = await weir.begin("demo");
    const reader = await weir.watch(attempt.id);
    await attempt.report(...range(1, 100).map(log), completed());
    await reader.end();
  }
  for (const level of ["busy", "normal"]) await weir.put("/v1/load", { level });
  const summed = (pick) => logged(weir, "summary").reduce((sum, line) => sum + (pick(line) ?? 0), 0);
  await eventually(() => summed((line) => line.sent_by_type["job.log"]) === 2000);
  await eventually(() => logged(weir, "load level changed").length === 2);

  const lines = logged(weir, "event sent");
  const sampled = lines.filter(({ type }) => type !== "job.completed").length;
  assert.ok(sampled >= 2 && sampled <= 2 + (2 * (Date.now() - began)) / 1000, `${sampled} lines`);
  assert.equal(lines.length - sampled, 20);
  for (const message of ["job submitted", "job ended", "stream closed"])
    assert.equal(logged(weir, message).length, 20);
});

test("no payload, key, token or lease is logged, even at debug level", async (t) => {
  const weir = await startWeir(t, { types, settings: { "log.level": "debug" } });
  const secret = "hunter2";
  const token = await weir.token("alice");
  const user = weir.as(token);
  const { id } = assertStatus(
    await user.post("/v1/jobs", { type: "demo", input: { secret } }, { "idempotency-key": secret }),
    201,
  );
  const reader = await weir.as(undefined).watch(id, { query: { token } });
  const first = await weir.as(keys.worker).claim("demo");
  await first.report(log(secret), partial(secret), progress({ message: secret, stage: secret }));
  await first.report(question({ key: secret, message: secret }));
  await user.post(`/v1/jobs/${id}/input`, { key: secret, data: secret });
  assertStatus(await first.send(`{"type":"${secret}"`), 400);
  await first.fail(secret, { retry: true });
  const second = await weir.claim("demo");
  await second.report(failed({ message: secret, reason: secret }));
  await reader.end();
  assertStatus(await weir.as(secret).get("/v1/jobs"), 401);
  await weir.stop();

  const seen = new Set(logged(weir, "event sent").map(({ type }) => type));
  assert.ok(
    ["job.log", "job.progress", "job.input", "job.retrying", "job.failed"].every((type) => seen.has(type)),
  );
  assert.equal(logged(weir, "job retrying")[0].cause, "failed");
  for (const text of [secret, token, tokenSecret, first.lease, second.lease, ...Object.values(keys)])
    assert.ok(!weir.logs.includes(text), text);
});

test("a log that nobody reads delays nothing, and what is dropped is counted", async (t) => {
  // Its stderr is a pipe into a program that never reads.
  const launcher = ["bash", "-c", 'exec "$@" 2> >(exec sleep 600)', "bash"];
  const weir = await startWeir(t, { types, launcher, settings: { ...unlimited, "log.level": "debug" } });
  const attempt = await weir.begin("demo", { user: "a".repeat(120), session: "s".repeat(120) });
  const reader = await weir.watch(attempt.id);
  for (const _ of range(1, 25)) await attempt.report(...range(1, 1000).map(log));
  await attempt.complete();
  await reader.end();
  await metricsBecome(weir, [["weir_events_sent_total", { type: "job.log" }, 25_000]]);
  const { sum } = await scrape(weir);
  assert.ok(sum("weir_log_lines_dropped_total") > 0);
  assert.ok(
    sum("weir_queue_depth", { queue: "log_bytes" }) <= sum("weir_queue_ceiling", { queue: "log_bytes" }),
  );
});

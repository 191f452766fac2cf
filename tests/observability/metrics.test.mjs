import {
  assert,
  assertStatus,
  completed,
  eventually,
  keys,
  log,
  onEachStore,
  partial,
  progress,
  range,
  run,
  startFleet,
  startSharedStore,
  startWeir,
  test,
  unlimited,
} from "../support/index.mjs";
import { metricsBecome, scrape } from "./support.mjs";

const types = { demo: { attempts: 2 } };
const quick = { "fleet.beat": "100ms" };

onEachStore(
  "promtool accepts /metrics, and no label names a user or a job",
  { types, settings: quick },
  async (weir, t) => {
    const attempt = await weir.begin("demo", { user: "zelda", tenant: "hyrule" });
    const reader = await weir.watch(attempt.id);
    await attempt.report(progress({ percent: 50 }), log("hello"), completed());
    await reader.end();
    await metricsBecome(weir, [["weir_jobs", { type: "demo", status: "completed" }, 1]]);

    const { text, sum } = await scrape(weir);
    const check = await run(t, "promtool", ["check", "metrics"], { input: text });
    assert.deepEqual([check.code, check.stdout + check.stderr], [0, ""]);
    assert.doesNotMatch(text, new RegExp(`zelda|hyrule|${attempt.id}`));
    assert.ok(sum("process_resident_memory_bytes") > 1e6 && sum("process_open_fds") > 3);
    assert.ok(Math.abs(sum("process_start_time_seconds") - Date.now() / 1000) < 300);
    assert.ok(sum("weir_store_latency_seconds_count") > 0);
  },
);

test("only the monitor and admin keys may read metrics and stats", async (t) => {
  const weir = await startWeir(t);
  for (const path of ["/metrics", "/v1/stats"]) {
    const statuses = [keys.admin, keys.monitor, keys.app, keys.worker, await weir.token("alice"), undefined];
    const replies = await Promise.all(statuses.map((credential) => weir.as(credential).get(path)));
    assert.deepEqual(
      replies.map((reply) => reply.status),
      [200, 200, 403, 403, 403, 401],
    );
  }
});

test("jobs are counted through retries to a dead letter", async (t) => {
  const weir = await startWeir(t, { types, settings: quick });
  await weir.submit("demo");
  await eventually(async () => (await scrape(weir)).sum("weir_jobs_oldest_pending_seconds") > 0.3);
  await (await weir.claim("demo")).release();
  await (await weir.claim("demo")).fail("once", { retry: true });
  await (await weir.claim("demo")).fail("twice", { retry: true });
  const type = "demo";
  await metricsBecome(weir, [
    ["weir_jobs_submitted_total", { type }, 1],
    ["weir_job_retries_total", { type }, 1],
    ["weir_job_dead_letters_total", { type }, 1],
    ["weir_jobs_dead", { type }, 1],
    ["weir_jobs_ended_total", { type, status: "failed" }, 1],
    ["weir_jobs", { type }, 1],
    ["weir_job_wait_seconds_count", { type }, 3],
    ["weir_job_run_seconds_count", { type }, 3],
    ["weir_jobs_oldest_pending_seconds", { type }, 0],
  ]);
  assert.ok((await scrape(weir)).sum("weir_claim_requests_total", { type }) >= 3);
});

test("streams are counted by why they closed, and refusals by their limit", async (t) => {
  const weir = await startWeir(t, { types, settings: { ...unlimited, "streams.stall_timeout": "500ms" } });
  const attempt = await weir.begin("demo");
  const app = weir.as(keys.app);
  const [leaves, stalls] = [await app.watch(attempt.id), await app.watch(attempt.id)];
  const stays = await app.watch(attempt.id, { query: { types: "job.completed" } });
  await assert.rejects(app.watch(attempt.id), /429/);
  await (await app.watch(attempt.id, { query: { after: stays.cursor } })).end();
  await metricsBecome(weir, [["weir_streams_active", {}, 3]]);

  leaves.close();
  await metricsBecome(weir, [["weir_streams_closed_total", { reason: "client" }, 1]]);
  stalls.pause();
  await eventually(async () => {
    await attempt.report(log("x".repeat(1_000_000)));
    return (await scrape(weir)).sum("weir_streams_closed_total", { reason: "timeout" }) === 1;
  });
  await attempt.complete();
  await metricsBecome(weir, [
    ["weir_streams_active", {}, 0],
    ["weir_streams_blocked", {}, 0],
    ["weir_streams_opened_total", {}, 3],
    ["weir_streams_closed_total", { reason: "done" }, 1],
    ["weir_stream_lifetime_seconds_count", {}, 3],
    ["weir_streams_short_total", {}, 1],
    ["weir_refusals_total", { limit: "limits.streams_per_user" }, 2],
  ]);
  assert.ok((await scrape(weir)).sum("weir_streams_blocked_seconds_total") >= 0.5);
});

test("events are counted as accepted, rejected, paused, held and conflated", async (t) => {
  const settings = { "progress.interval": "1h", "limits.job_events_per_second": "1/m" };
  const weir = await startWeir(t, { types, settings });
  const attempt = await weir.begin("demo");
  const reader = await weir.watchUser("alice");
  await attempt.report(progress({ percent: 1 }));
  await reader.event("job.progress");
  await attempt.report(progress({ percent: 2 }));
  await metricsBecome(weir, [["weir_events_held_total", { type: "job.progress" }, 1]]);
  await attempt.report(progress({ percent: 3 }));

  assertStatus(await attempt.send([log("fine"), "{"]), 400);
  const batch = [log("12345678"), ...range(1, 9).map(partial)];
  assertStatus(await attempt.send(batch, { batch: 1 }), 200);
  assertStatus(await attempt.send(batch, { batch: 1 }), 200);
  assertStatus(await attempt.send(batch, { batch: 2 }), 429);

  await weir.put("/v1/load", { level: "busy" });
  const update = { type: "resource.updated", data: { uri: "demo://a" } };
  for (const _ of range(1, 2)) await weir.post("/v1/users/alice/events", update);
  await metricsBecome(weir, [
    ["weir_events_conflated_total", { type: "job.progress" }, 1],
    ["weir_events_held_total", { type: "resource.updated" }, 2],
    ["weir_events_conflated_total", { type: "resource.updated" }, 1],
    ["weir_event_size_bytes_sum", { type: "job.log" }, 10],
    ["weir_event_size_bytes_count", { type: "job.partial_result" }, 9],
    ["weir_events_rejected_total", { reason: "invalid_json" }, 2],
    ["weir_events_rejected_total", { reason: "limit_reached" }, 10],
    ["weir_worker_pauses_total", {}, 2],
    ["weir_load_level", {}, 1],
    ["weir_load_cause", { cause: "pinned" }, 1],
  ]);
});

test("lag counts from the worker's time, but not for history that a reader asks for later", async (t) => {
  const weir = await startWeir(t, { types });
  const attempt = await weir.begin("demo");
  const reader = await weir.watch(attempt.id);
  const time = new Date(Date.now() - 100_000).toISOString();
  await attempt.report(
    ...[progress({ percent: 1 }), log("a"), log("b"), completed()].map((event) => ({ ...event, time })),
  );
  await reader.end();
  await (await weir.watch(attempt.id)).end();
  await weir.events(attempt.id);

  const { sum } = await scrape(weir);
  const counts = ["lossless", "latest", "final"].map((name) =>
    sum("weir_event_lag_seconds_count", { class: name }),
  );
  assert.deepEqual(counts, [2, 1, 1]);
  assert.ok(sum("weir_event_lag_seconds_sum", { class: "final" }) >= 100);
  assert.equal(sum("weir_events_sent_total", { type: "job.completed" }), 3);
});

test("one replica reports for the fleet, another takes over, and any gives the fleet's stats", async (t) => {
  const store = await startSharedStore(t, { own: true });
  const fleet = await startFleet(t, { store, types, settings: { "fleet.beat": "200ms" } });
  const { id } = await fleet.submit("demo");
  for (const replica of fleet.replicas) await replica.watch(id);
  const reporters = async (replicas) => {
    const scrapes = await Promise.all(replicas.map(scrape));
    return replicas.filter((_, i) => scrapes[i].series("weir_jobs", { status: "pending" })[0]?.value === 1);
  };
  const soleReporter = (replicas) =>
    eventually(async () => {
      const found = await reporters(replicas);
      return found.length === 1 && found[0];
    });
  const statsOf = async (replica) => assertStatus(await replica.as(keys.monitor).get("/v1/stats"), 200);
  for (const replica of fleet.replicas) {
    await eventually(async () => {
      const { connections, jobs, replicas } = await statsOf(replica);
      assert.deepEqual([connections.active, jobs.pending, replicas.length], [3, 1, 3]);
      return jobs.types[0].oldest_pending_ms > 0;
    });
  }

  const first = await soleReporter(fleet.replicas);
  await first.stop("SIGKILL");
  const rest = fleet.replicas.filter((replica) => replica !== first);
  await soleReporter(rest);

  await store.stop();
  await metricsBecome(rest[0], [
    ["weir_store_up", {}, 0],
    ["weir_ready", {}, 0],
  ]);
  await eventually(async () => (await reporters(rest)).length === 0);
  await eventually(async () => (await statsOf(rest[0])).replicas.length === 1);
  assert.equal((await statsOf(rest[0])).pressure.store_up, false);
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import {
  assert,
  Attempt,
  completed,
  eventually,
  log,
  partial,
  progress,
  range,
  root,
  run,
  startFleet,
  startWeir,
  test,
  unlimited,
} from "../support/index.mjs";
import { metricsBecome, rulesFolder, scrape, startPrometheus } from "./support.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");
const rules = yaml.load(read("deploy/prometheus/alerts.yml")).groups.flatMap((group) => group.rules);
const dashboardQueries = JSON.parse(read("deploy/grafana/weir.json")).panels.flatMap(({ targets = [] }) =>
  targets.map(({ expr }) => expr),
);
const types = { demo: {} };
const slowly = { timeout: 60_000, interval: 250 };

test("every alert has a case that fires, one that stays quiet, and a runbook entry", async (t) => {
  const result = await run(t, "promtool", ["test", "rules", "alerts.test.yml"], { cwd: rulesFolder });
  assert.equal(result.code, 0, result.stdout + result.stderr);
  const cases = yaml
    .load(read("deploy/prometheus/alerts.test.yml"))
    .tests.flatMap((each) => each.alert_rule_test);
  for (const { alert } of rules.filter((rule) => rule.alert)) {
    const fires = cases.filter((each) => each.alertname === alert).map((each) => each.exp_alerts.length > 0);
    assert.ok(fires.includes(true) && fires.includes(false), alert);
    assert.match(read("docs/runbook.md"), new RegExp(`^## ${alert}$`, "m"));
  }
});

test("the docs list every metric, and the rules and the runbook use no other", async (t) => {
  const weir = await startWeir(t, { types });
  await weir.submit("demo");
  await metricsBecome(weir, [["weir_desired_workers", {}, 1]]);
  const exported = [...(await scrape(weir)).text.matchAll(/^# TYPE (weir_\w+)/gm)].map((match) => match[1]);
  const namesIn = (text) =>
    new Set(text.match(/(?<![:\w])weir_\w+/g).map((name) => name.replace(/_(bucket|sum|count)$/, "")));
  assert.deepEqual([...namesIn(read("docs/observability.md"))].sort(), exported.sort());
  for (const name of namesIn(rules.map(({ expr }) => expr).join(" ") + read("docs/runbook.md")))
    assert.ok(exported.includes(name), name);
});

/** Runs a job through the proxy with a reader on each channel, and gives what each of them saw. */
async function watchedJob(fleet, user, end = completed()) {
  const { id } = await fleet.submit("demo", { user });
  const streams = [await fleet.watch(id), await fleet.watch(id, { format: "ndjson" })];
  const claim = (await fleet.post(`/v1/jobs/${id}/claim`, {})).body;
  const report = (...events) => new Attempt(fleet, claim).report(...events);
  for (const step of range(1, 5))
    await report(progress({ percent: step }), ...range(1, 20).map(log), partial(step));
  await report(end);
  const [sse, ndjson] = await Promise.all(streams.map((reader) => reader.end()));
  return { sse, ndjson, poll: await fleet.events(id) };
}

test("Prometheus scrapes a loaded fleet", { timeout: 240_000 }, async (t) => {
  const fleet = await startFleet(t, { types, settings: unlimited });
  const waiting = await fleet.submit("demo");
  await fleet.watch(waiting.id, { query: { types: "job.completed" } });
  const prometheus = await startPrometheus(t, fleet.replicas);
  await eventually(async () => (await prometheus.value("count(weir_jobs_submitted_total)")) === 3, slowly);
  const firing = async () =>
    (await prometheus.query('ALERTS{alertstate="firing"}')).map((a) => a.metric.alertname);

  const seen = [];
  for (const _ of range(1, 3))
    seen.push(...(await Promise.all(range(1, 10).map((n) => watchedJob(fleet, `user${n}`)))));

  await t.test("its counts are what the clients saw", async () => {
    const expected = {
      "sum(weir_streams_active)": 1,
      'sum(weir_streams_closed_total{reason="done"})': 60,
      'sum(weir_jobs{status="completed"})': 30,
      'sum(weir_jobs{status="pending"})': 1,
      'sum(weir_queue_depth{queue="pending_jobs"})': 1,
      "sum(weir_jobs_submitted_total)": 31,
      'sum(weir_event_size_bytes_count{type="job.log"})': 3000,
      'sum(weir_event_lag_seconds_count{class="final"})': 60,
      'sum(weir_events_sent_total{type="system.ready",channel="sse"})': 1,
    };
    for (const channel of ["sse", "ndjson", "poll"]) {
      for (const { type } of seen.flatMap((job) => job[channel])) {
        const query = `sum(weir_events_sent_total{type="${type}",channel="${channel}"})`;
        expected[query] = (expected[query] ?? 0) + 1;
      }
    }
    await eventually(async () => {
      const found = await Promise.all(
        Object.keys(expected).map(async (query) => [query, await prometheus.value(query)]),
      );
      assert.deepEqual(Object.fromEntries(found), expected);
      return true;
    }, slowly);
  });

  await t.test("every query of the dashboard gives a number", async () => {
    const variables = { $job: "weir", $instance: ".*", $__rate_interval: "5m" };
    for (const template of dashboardQueries) {
      const query = template.replace(/\$\w+/g, (name) => variables[name]);
      await eventually(async () => {
        assert.ok(
          (await prometheus.query(query)).some(({ value }) => Number.isFinite(Number(value[1]))),
          query,
        );
        return true;
      });
    }
  });

  await t.test("late final events fire their alert, and nothing else fires", async () => {
    // The load itself may have been slow, on a busy machine; only then may the alert have fired already.
    const slowFinals = await prometheus.value(
      'sum(weir_event_lag_seconds_count{class="final"}) - sum(weir_event_lag_seconds_bucket{class="final",le="5"})',
    );
    if (slowFinals === 0) assert.deepEqual(await firing(), []);
    const late = { ...completed(), time: new Date(Date.now() - 8000).toISOString() };
    await Promise.all(range(1, 10).map((n) => watchedJob(fleet, `user${n}`, late)));
    assert.deepEqual(
      await eventually(async () => {
        const names = await firing();
        return names.length > 0 && names;
      }, slowly),
      ["WeirFinalEventsLate"],
    );
  });
});

// churn.mjs [MINUTES [JOBS_A_SECOND]]: steady work on two PostgreSQL servers at once, one of them beside a
// transaction that never ends. A run of the default length rewrites the docs' table and chart.
import { readFileSync } from "node:fs";
import {
  assert,
  completed,
  log,
  postgresProgram,
  Process,
  range,
  sleep,
  startPostgres,
} from "../tests/support/index.mjs";
import { drawLines } from "./lib/lines.mjs";
import { figure, publish, table } from "./lib/page.mjs";
import { median, scoped } from "./lib/scope.mjs";
import { cpuMicroseconds } from "./lib/usage.mjs";
import { inBulk } from "./long-work/server.mjs";
import { startReplica } from "./servers/weir.mjs";

const [minutes = 60, rate = 100] = process.argv.slice(2).map(Number);
const [samples, users, together, retention] = [60, 50, 10, 30];
const stock = { fsync: "on", shared_buffers: "128MB", wal_keep_size: 0 };

async function holdTransaction(t, postgres) {
  const psql = new Process(t, postgresProgram("psql"), [...postgres.superuser, "--no-psqlrc", "weir"], {
    input:
      "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT pg_current_xact_id(), 'held';\nSELECT pg_sleep(1e6);\n",
  });
  await psql.printed(/held/);
  return psql;
}

/** With that of the children that have ended, such as autovacuum's workers. */
function serverMicroseconds({ process }) {
  const fields = readFileSync(`/proc/${process.pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  try {
    return cpuMicroseconds([process.pid]) + (Number(fields[13]) + Number(fields[14])) * 10_000;
  } catch {
    return serverMicroseconds({ process }); // One ended just then.
  }
}

/** Takes a few jobs from submit to end, and gives the milliseconds of their claim. */
async function cycle(weir, number) {
  const job = (index) => ({ type: "bench", user: `user${(number * together + index) % users}` });
  await inBulk(weir, "jobs", range(1, together).map(job));
  const start = performance.now();
  const attempts = await weir.claims(["bench"], { max: together });
  const took = performance.now() - start;
  assert.equal(attempts.length, together);
  const events = [log("x".repeat(200)), completed()];
  await inBulk(
    weir,
    "reports",
    attempts.map(({ id, lease }) => ({ job: id, lease, events })),
  );
  return took;
}

async function churn(t, isBesideTransaction) {
  const postgres = await startPostgres(t, stock);
  const weir = await startReplica(t, {
    store: postgres.url,
    settings: {
      "retention.jobs": `${retention}s`,
      "limits.running_jobs_per_user": together,
      "log.level": "warn",
      "store.timeout": "20s",
    },
  });
  await weir.declare("bench", { lease_ms: 3_600_000, silence_timeout_ms: 86_400_000 });
  const running = await Promise.all(range(1, together).map(() => weir.begin("bench", { user: "waits" })));
  // One user waits at their limit throughout, and so stays at the front of the queue.
  await weir.submit("bench", { user: "waits" });
  const holder = isBesideTransaction && (await holdTransaction(t, postgres));
  const points = [];
  const start = performance.now();
  for (let [sample, cycles] = [1, 0]; sample <= samples; sample++) {
    const [claims, cpuBefore] = [[], serverMicroseconds(postgres)];
    while (cycles < (sample * minutes * 60 * rate) / samples / together) {
      await sleep(start + (1000 * cycles * together) / rate - performance.now());
      claims.push(await cycle(weir, cycles++));
    }
    for (const attempt of running) await attempt.report();
    const cpu = (serverMicroseconds(postgres) - cpuBefore) / (claims.length * together);
    const bytes = await postgres.sql(
      "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = 'weir'::regnamespace AND relkind = 'r'",
    );
    const kept = (await weir.get("/v1/status")).body.jobs.bench.completed;
    const point = {
      minute: (performance.now() - start) / 60_000,
      claim: median(claims),
      cpu,
      size: bytes / 1e6,
      kept,
    };
    console.error(isBesideTransaction ? "beside" : "alone", JSON.stringify(point));
    points.push(point);
  }
  assert.ok(!holder?.ended, "the long transaction ended early");
  return points;
}

const [alone, beside] = await Promise.all([false, true].map((held) => scoped((t) => churn(t, held))));
const lines = { Alone: alone, "Beside a long transaction": beside };
const panels = {
  claim: `A claim of ${together} jobs, median ms`,
  cpu: "PostgreSQL's CPU for a job, µs",
  size: "Tables and indexes, MB",
  kept: "Ended jobs not yet erased",
};
// The first two samples have less to erase.
const spans = { early: (points) => points.slice(2, 12), late: (points) => points.slice(-10) };
const cells = (key) =>
  Object.values(lines).flatMap((points) =>
    Object.values(spans).map((span) => figure(median(span(points).map((point) => point[key])))),
  );
const headings = Object.keys(lines).flatMap((name) => Object.keys(spans).map((span) => `${name}, ${span}`));
const text = table([
  ["Figure", ...headings],
  ...Object.entries(panels).map(([key, title]) => [title, ...cells(key)]),
]);
console.log(text);
if (process.argv.length === 2) {
  publish("churn", text);
  drawLines("churn.svg", panels, lines);
}

// Holds the planner's figures for a store to a real one. It prints the costs that src/tools/plan/store_costs.cpp has.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { times } from "../../bench/lib/scope.mjs";
import { assert, log, onEachSharedStore, range, startWeir, unlimited } from "../support/index.mjs";

const jobs = Number(process.env.WEIR_TEST_JOBS ?? 400);
const [reports, batch, lineBytes] = [4, 5, 200];

const sizeOf = {
  redis: async (redis) => Number(await redis.info("used_memory")),
  // The unlogged tables hold only what the last few seconds need.
  postgres: async (postgres) =>
    Number(
      await postgres.sql(`VACUUM FULL; SELECT sum(pg_total_relation_size(oid)) FROM pg_class
        WHERE relnamespace = 'weir'::regnamespace AND relkind = 'r' AND relpersistence = 'p'`),
    ),
};

/** The CPU time of a process and its children, those that have ended included. */
function cpuMicroseconds(pid) {
  const read = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
  try {
    const ticks = read("stat").split(") ").at(-1).split(" ").slice(11, 15);
    const children = read(`task/${pid}/children`).match(/\d+/g) ?? [];
    return [...ticks.map((count) => count * 10_000), ...children.map(cpuMicroseconds)].reduce(
      (a, b) => a + b,
    );
  } catch {
    return 0; // It has just ended.
  }
}

onEachSharedStore(
  "weir plan knows the space that a job takes",
  { own: true, timeout: 600_000 },
  async (store, t) => {
    const weir = await startWeir(t, { store: store.url, types: { demo: {} }, settings: unlimited });
    const line = () => log(randomBytes(lineBytes).toString("base64").slice(0, lineBytes));
    const runJob = async (n, count) => {
      const { id } = await weir.submit("demo", { user: `user${n % 50}` });
      const attempt = await weir.claim("demo");
      for (const _ of range(1, count)) await attempt.report(...range(1, batch).map(line));
      await attempt.complete(id);
    };
    const costOfEach = async (count) => {
      const bytes = await sizeOf[store.kind](store);
      const cpu = cpuMicroseconds(store.process.pid);
      await times(jobs, (n) => runJob(n, count), 16);
      const used = cpuMicroseconds(store.process.pid) - cpu;
      return { cpu: used / jobs, bytes: ((await sizeOf[store.kind](store)) - bytes) / jobs };
    };

    await times(100, (n) => runJob(n, 1), 16);
    const [empty, usual] = [await costOfEach(0), await costOfEach(reports)];
    t.diagnostic(
      `a job: ${empty.cpu.toFixed(0)} µs and ${empty.bytes.toFixed(0)} bytes; ` +
        `a report: ${((usual.cpu - empty.cpu) / reports).toFixed(0)} µs; ` +
        `a line: ${((usual.bytes - empty.bytes) / (reports * batch) - lineBytes).toFixed(0)} bytes beyond its data`,
    );
    for (const [events, { bytes }] of [
      [0, empty],
      [reports * batch, usual],
    ]) {
      const args = [
        "plan",
        "--json",
        "--peak=1",
        "--capacity=1",
        `--store=${store.kind}`,
        `--events=${events}`,
      ];
      const planned = JSON.parse((await weir.cli(args)).stdout).store.bytes_per_job;
      assert.ok(
        Math.abs(planned / bytes - 1) < 0.3,
        `with ${events} lines, planned ${planned} and took ${bytes}`,
      );
    }
  },
);

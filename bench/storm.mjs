// Offers a replica, or several behind HAProxy, 0.5 to 10 times the jobs that they can serve, and checks what docs/limits.md promises.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { parseArgs } from "node:util";
import { durable, range, startHaproxy, startPostgres, startRedis } from "../tests/support/index.mjs";
import { capCpu } from "./lib/usage.mjs";

const { values: options } = parseArgs({
  options: {
    cpu: { type: "string" }, // Of one core, for each replica.
    replicas: { type: "string", default: "1" },
    step: { type: "string", default: "30s" },
    store: { type: "string", default: "sqlite" }, // A kind of store to start, or a store's URL.
    plot: { type: "string", default: "build/storm.svg" },
  },
});
// A shared store works outside the cap, so it takes a lower one to make the replica the bottleneck.
options.cpu ??= options.store.startsWith("sqlite") ? "0.25" : "0.1";
const binary = process.env.WEIR_BINARY ?? "build/release/weir";
const multiples = [0.5, 1, 2, 5, 10];
const mix = ["--events", "200", "--batch", "5", "--workers", "500"];
const MiB = 2 ** 20;

const folder = mkdtempSync(join(tmpdir(), "weir-storm-"));
const [key, secret] = [randomBytes(24).toString("hex"), randomBytes(24).toString("hex")];
const children = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(folder, { recursive: true, force: true });
});

// Each syncs before it replies, and only the replica's CPU is capped.
const storeCleanups = [];
const storeScope = {
  passed: true,
  after: (cleanup) => storeCleanups.push(cleanup),
  diagnostic: console.error,
};
const stores = {
  sqlite: () => ({ url: `sqlite:${join(folder, "weir.db")}` }),
  redis: () => startRedis(storeScope, durable),
  postgres: () => startPostgres(storeScope, { fsync: "on", shared_buffers: "128MB" }),
};

function weir(args, env) {
  const child = spawn(binary, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  children.push(child);
  return child;
}

/** Gives `samples`, which fills with `{time, bytes}` of the process's own memory. */
function sampleMemory(child) {
  const samples = [];
  const timer = setInterval(() => {
    const [, kibibytes] = /RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"));
    samples.push({ time: Date.now(), bytes: kibibytes * 1024 });
  }, 100);
  return { samples, timer };
}

async function startReplica(store) {
  const replica = weir(["serve", "--listen", "127.0.0.1:0", "--threads", "1", "--store", store], {
    WEIR_AUTH_ADMIN_KEY: key,
    WEIR_AUTH_TOKEN_SECRET: secret,
    WEIR_LIMITS_PENDING_JOBS: "200",
    WEIR_LOG_LEVEL: "error",
  });
  replica.on("exit", (code, signal) => {
    throw new Error(`the replica ended: ${signal ?? code}`);
  });
  const [line] = await once(replica.stdout, "data");
  const uncap = capCpu(replica.pid, Number(options.cpu));
  const { samples, timer } = sampleMemory(replica);
  const stop = () => {
    uncap();
    clearInterval(timer);
    replica.removeAllListeners("exit").kill("SIGKILL");
  };
  return { url: /http:\S+/.exec(line)[0], memory: samples, stop };
}

async function bench(url, ...args) {
  const output = await text(
    weir(["bench", "--json", ...mix, ...args], { WEIR_URL: url, WEIR_KEY: key }).stdout,
  );
  return JSON.parse(output).steps;
}

/** What the replica completes with work always waiting: a rough ramp, then a steady step well past it. */
async function findCapacity(url) {
  const ramp = await bench(url, "--step", "4s");
  const [step] = await bench(url, "--step", options.step, "--rates", String(2 * ramp.at(-1).rate));
  return step.completed;
}

function peakMemory(samples, step, from, until) {
  const [began, ended] = [Date.parse(step.began), Date.parse(step.ended)];
  const at = (share) => began + share * (ended - began);
  const inside = samples.filter(({ time }) => time >= at(from) && time <= at(until));
  return Math.max(...inside.map(({ bytes }) => bytes)) / MiB;
}

const store = (await stores[options.store]?.())?.url ?? options.store;
const replicas = await Promise.all(range(1, Number(options.replicas)).map(() => startReplica(store)));
const urls = replicas.map((replica) => replica.url);
const url = urls.length === 1 ? urls[0] : (await startHaproxy(storeScope, urls)).url;
// Of the replica that has most.
const memory = () => replicas.flatMap((replica) => replica.memory);
console.log("Finding what can be served");
const capacity = await findCapacity(url);
console.log(`\nThe storm, in multiples of ${capacity.toFixed(1)} jobs a second`);
const rates = multiples.map((multiple) => (multiple * capacity).toFixed(1)).join(",");
const steps = await bench(url, "--step", options.step, "--rates", rates, "--plot", options.plot);

const best = Math.max(...steps.map(({ completed }) => completed));
console.log(
  "\n| Load | Offered/s | Completed/s | Of the best | Refused/s | Level | Normal after | Memory | Events checked | Lost |",
);
console.log("|---".repeat(10) + "|");
for (const [index, step] of steps.entries()) {
  step.multiple = multiples[index];
  step.memory = peakMemory(memory(), step, 0, 1);
  step.earlyMemory = peakMemory(memory(), step, 0, 1 / 3);
  const cells = [
    `${step.multiple}×`,
    ...[step.offered, step.completed].map((rate) => rate.toFixed(1)),
    `${Math.round((100 * step.completed) / best)}%`,
    step.refused.toFixed(1),
    step.level,
    `${step.normal_after_seconds?.toFixed(0) ?? "over 60"} s`,
    `${step.memory.toFixed(0)} MiB`,
    step.events_received.toLocaleString("en"),
    step.delivery_faults,
  ];
  console.log(`| ${cells.join(" | ")} |`);
}

const storms = steps.filter(({ multiple }) => multiple > 1);
const claims = {
  "every step ran": steps.length === multiples.length,
  "the generator kept up": steps.every((step) => step.sent_late_seconds < 0.5),
  "every job that was taken completed": steps.every((step) => step.unfinished === 0),
  "no acknowledged event was lost": steps.every(
    (step) => step.delivery_faults === 0 && step.events_received > 0,
  ),
  // A load of 0.5 cannot give more than half of the best, so there it is held to what was offered.
  "completed jobs stayed above 80% of the best step's": steps.every(
    (step) => step.completed > 0.8 * (step.multiple < 1 ? step.offered : best),
  ),
  "past capacity, memory grew by under 16 MiB within a step and across them": storms.every(
    (step) => step.memory - Math.min(step.earlyMemory, storms[0].memory) < 16,
  ),
  "past capacity, the level rose by itself": storms.every((step) => step.level !== "normal"),
  "it was normal again within 30 s": steps.every((step) => (step.normal_after_seconds ?? Infinity) <= 30),
};
console.log();
for (const [claim, holds] of Object.entries(claims)) console.log(`${holds ? "ok    " : "FAILED"} ${claim}`);
console.log(`The curve is in ${options.plot}`);
for (const replica of replicas) replica.stop();
for (const cleanup of storeCleanups) await cleanup();
process.exit(Object.values(claims).every(Boolean) ? 0 : 1);

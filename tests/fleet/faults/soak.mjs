// ./dev soak: trials with new seeds, on each deployment of the store by turns, until the time is up.
import { randomInt } from "node:crypto";
import { test } from "../../support/index.mjs";
import { surviveFaults } from "./judge.mjs";
import { surviveLongWork } from "./long-work/judge.mjs";

const [span = "10m", firstSeed = randomInt(1e9)] = process.argv.slice(2);
const [, amount, unit] = /^(\d+)([smh])$/.exec(span) ?? [];
if (!unit || !/^\d+$/.test(firstSeed)) {
  console.error("usage: ./dev soak [TIME [SEED]], where TIME is like 90s, 10m or 8h, and SEED is a number");
  process.exit(64);
}
const deadline = Date.now() + amount * { s: 1000, m: 60_000, h: 3_600_000 }[unit];

for (let seed = Number(firstSeed), passed = true; passed && Date.now() < deadline; seed++) {
  const deployment = ["postgres", "standby", "redis", "cluster", "sentinel"][seed % 5];
  passed = false;
  await test(`seed ${seed}, ${deployment}`, { timeout: 600_000 }, async (t) => {
    await surviveFaults(t, { seed, deployment, rounds: 9, jobs: 600 });
    passed = true;
  });
  if (!passed) break;

  const store = ["postgres", "redis", "cluster", "sqlite"][seed % 4];
  passed = false;
  await test(`seed ${seed}, long work on ${store}`, { timeout: 600_000 }, async (t) => {
    await surviveLongWork(t, { seed, store, rounds: 9 });
    passed = true;
  });
}

// How much a replica's memory grows while a job logs 200 MB to one reader that keeps up and 100 that take nothing.
import { memoryOf, MiB, stalledReader } from "../tests/limits/support.mjs";
import { assert, log, ndjson, range } from "../tests/support/index.mjs";
import { figure, publish, table } from "./lib/page.mjs";
import { median, scoped } from "./lib/scope.mjs";
import { startPinnedPostgres } from "./servers/postgres.mjs";
import { startPinnedRedis } from "./servers/redis.mjs";
import { startReplica } from "./servers/weir.mjs";

const [rounds, reports, linesInReport, lineBytes] = [3, 400, 100, 5000];
const stores = { SQLite: () => undefined, PostgreSQL: startPinnedPostgres, Redis: startPinnedRedis };
const report = ndjson(range(1, linesInReport).map(() => log("x".repeat(lineBytes))));

async function bytesIn(response) {
  let bytes = 0;
  for await (const chunk of response) bytes += chunk.length;
  return bytes;
}

async function growth(t, startStore, stalledReaders) {
  const store = await startStore(t);
  const settings = { "streams.stall_timeout": "10m", "server.threads": 2, "store.disposable": true };
  const weir = await startReplica(t, { ...(store && { store: store.url }), settings });
  const attempt = await weir.begin("bench");
  const path = `/v1/jobs/${attempt.id}/events`;

  const before = memoryOf(weir);
  let most = before;
  const sampler = setInterval(() => (most = Math.max(most, memoryOf(weir))), 20);
  t.after(() => clearInterval(sampler));
  await Promise.all(range(1, stalledReaders).map(() => stalledReader(t, weir, path)));
  const received = bytesIn(await weir.open("GET", path, { headers: { accept: "application/x-ndjson" } }));
  for (let sent = 0; sent < reports; sent++) assert.equal((await attempt.send(report)).status, 200);
  await attempt.complete();
  assert.ok((await received) > reports * linesInReport * lineBytes);
  clearInterval(sampler);
  return (most - before) / MiB;
}

const lines = [["Store", "With 100 stalled readers", "With none"]];
for (const [name, startStore] of Object.entries(stores)) {
  const cells = [];
  for (const stalledReaders of [100, 0]) {
    const samples = [];
    while (samples.length < rounds) samples.push(await scoped((t) => growth(t, startStore, stalledReaders)));
    cells.push(`${figure(median(samples))} MiB`);
  }
  lines.push([name, ...cells]);
}
console.log(table(lines));
publish("stalled", table(lines));

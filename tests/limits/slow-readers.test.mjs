import { createInterface } from "node:readline";
import { assert, log, ndjson, onEachStoreWith, range, sleep, unlimited } from "../support/index.mjs";
import { memoryOf, MiB, stalledReader } from "./support.mjs";

const onEachStore = onEachStoreWith({
  types: { demo: { lease_ms: 600_000 } },
  settings: { ...unlimited, "streams.stall_timeout": "10m", "server.threads": 2 },
  timeout: 400_000,
});

/** Runs `work`, and checks that the replica's memory never passes what it was by 32 MiB. */
async function assertFlatMemory(t, weir, work) {
  const before = memoryOf(weir);
  let most = before;
  const sampler = setInterval(() => (most = Math.max(most, memoryOf(weir))), 20);
  await work().finally(() => clearInterval(sampler));
  const growth = (Math.max(most, memoryOf(weir)) - before) / MiB;
  t.diagnostic(`memory grew by ${growth.toFixed(1)} MiB`);
  assert.ok(growth < 32, `memory grew by ${growth} MiB`);
}

/** Reads an NDJSON stream to its end without keeping it, and gives how many numbered lines came in order. */
async function countLines(response) {
  let count = 0;
  for await (const line of createInterface({ input: response })) {
    const event = line && JSON.parse(line);
    if (event.type === "job.log") assert.equal(event.data.n, ++count);
  }
  return count;
}

onEachStore("while 200 MB is logged, 100 stalled readers cost little and hold up nobody", async (weir, t) => {
  const attempt = await weir.begin("demo");
  const path = `/v1/jobs/${attempt.id}/events`;
  const open = () => weir.open("GET", path, { headers: { accept: "application/x-ndjson" } });
  const [batches, perBatch, text] = [400, 100, "x".repeat(5000)];
  let slow;
  await assertFlatMemory(t, weir, async () => {
    slow = await open();
    await Promise.all(range(1, 99).map(() => stalledReader(t, weir, path)));
    const fast = countLines(await open());
    for (let batch = 0; batch < batches; batch++) {
      const lines = range(1, perBatch).map((n) => log({ n: batch * perBatch + n, text }));
      assert.equal((await attempt.send(ndjson(lines))).body.pause_ms, 0);
    }
    await attempt.complete();
    assert.equal(await fast, batches * perBatch);
  });
  assert.equal(await countLines(slow), batches * perBatch);
});

onEachStore("1,000 readers stalled inside an 8 MiB event cost little", async (weir, t) => {
  const attempt = await weir.begin("demo");
  const text = "x".repeat(8 * MiB - 100);
  await assertFlatMemory(t, weir, async () => {
    const readers = [];
    while (readers.length < 1000) {
      const path = `/v1/jobs/${attempt.id}/events`;
      readers.push(...(await Promise.all(range(1, 100).map(() => stalledReader(t, weir, path)))));
    }
    await attempt.report(log(text));
    await attempt.complete();
    const fast = await weir.watch(attempt.id);
    assert.ok((await fast.event("job.log", 120_000)).data === text);
    await sleep(300);
    assert.ok(
      readers.every(({ socket }) => socket.bytesRead > 1000 && socket.bytesRead < MiB),
      "all are inside it",
    );
  });
});

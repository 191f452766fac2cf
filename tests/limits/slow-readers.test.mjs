import { createInterface } from "node:readline";
import { RawClient } from "../mcp/support.mjs";
import { scrape } from "../observability/support.mjs";
import {
  assert,
  eventually,
  keys,
  RawSocket,
  requestText,
  startWeir,
  test,
  log,
  ndjson,
  onEachStoreWith,
  progress,
  range,
  sleep,
  unlimited,
} from "../support/index.mjs";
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

test("a drain does not wait for a large reply or an MCP stream whose client has stopped reading", async (t) => {
  const settings = { ...unlimited, "streams.stall_timeout": "10m", "drain.timeout": "10m" };
  const weir = await startWeir(t, { types: { demo: {} }, settings });
  const attempt = await weir.begin("demo");
  await attempt.report(progress({ done: 1, total: 2 }));
  const params = { name: "weir_wait", arguments: { job: attempt.id }, _meta: { progressToken: 1 } };
  const call = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const headers = { Authorization: `Bearer ${keys.admin}`, Accept: "application/json, text/event-stream" };
  const [mcp, rest] = [await RawSocket.open(t, weir.url), await RawSocket.open(t, weir.url)];
  await mcp.write(requestText("POST", "/mcp?user=alice", headers, call));
  await mcp.received(/notifications\/progress/);
  for (const { socket } of [mcp, rest]) socket.pause();
  await attempt.complete("x".repeat(6 * MiB));
  await rest.write(requestText("GET", `/v1/jobs/${attempt.id}`, headers));

  await eventually(async () => (await scrape(weir)).sum("weir_streams_blocked") === 2);
  assert.equal((await weir.stop()).code, 0);
});

const streamsOfJob = {
  SSE: (weir, job) => weir.watch(job),
  async MCP(weir, job) {
    const client = new RawClient(await weir.asUser("alice"));
    return (await client.open("events/stream", { name: "weir.job", arguments: { job } })).stream;
  },
};
for (const [kind, open] of Object.entries(streamsOfJob)) {
  test(`an ${kind} stream counts as blocked when its socket refuses a write that was held`, async (t) => {
    const settings = { ...unlimited, "server.threads": 1, "streams.keepalive": "10m" };
    const weir = await startWeir(t, { types: { demo: { lease_ms: 600_000 } }, settings });
    const attempt = await weir.begin("demo");
    // It gets the first write of each turn, which is the only one that is not held.
    const eager = await weir.watch(attempt.id);
    (await open(weir, attempt.id)).pause();
    const refusedBytes = async () => (await scrape(weir)).sum("weir_queue_depth", { queue: "reply_bytes" });
    for (let n = 1; (await refusedBytes()) === 0; n++) {
      assert.ok(n < 10_000, "the socket never fills");
      await attempt.report(log({ n, text: "x".repeat(6000) }));
      await eager.event(({ data }) => data?.n === n);
    }
    await eventually(async () => (await scrape(weir)).sum("weir_streams_blocked") === 1);
  });
}

test("replies that nobody takes hold no more than their share", async (t) => {
  const settings = { ...unlimited, "net.reply_memory": "16MiB" };
  const weir = await startWeir(t, { types: { demo: {} }, settings });
  const attempt = await weir.begin("demo");
  await attempt.complete("x".repeat(6 * MiB));
  const params = { name: "weir_wait", arguments: { job: attempt.id } };
  const call = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  for (const _ of range(1, 10)) {
    const client = await RawSocket.open(t, weir.url);
    client.socket.pause();
    await client.write(
      requestText("POST", "/mcp?user=alice", { Authorization: `Bearer ${keys.admin}` }, call),
    );
  }
  await eventually(async () => (await scrape(weir)).sum("weir_network_errors_total", { kind: "write" }) >= 8);
  const held = (await scrape(weir)).sum("weir_queue_depth", { queue: "reply_bytes" });
  assert.ok(held > 0 && held <= 16 * MiB, `${held}`);
  assert.equal((await weir.job(attempt.id)).result.length, 6 * MiB);
});

// The time that Weir adds to a trivial call: node bench/bridge-latency.mjs [CALLS]
// The routes take turns in short rounds, so that a change in the machine's load falls on all of them alike.
import { fixture, connect, connectOver, connectStdio, serveFixture, wrap } from "../tests/bridge/support.mjs";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { binary, startWeir, test, unlimited } from "../tests/support/index.mjs";

const calls = Number(process.argv[2] ?? 2000);
const [round, warmUpRounds] = [50, 10];

async function throughServer(t, sync) {
  const weir = await startWeir(t, { settings: { ...unlimited, "store.sync": sync } });
  await wrap(t, weir, fixture("legacy"));
  return connect(t, weir);
}

async function timeRound(client) {
  const times = [];
  while (times.length < round) {
    const start = performance.now();
    const { isError } = await client.call("test_simple_text");
    if (isError) throw new Error("a call failed");
    times.push(performance.now() - start);
  }
  return times;
}

test("the time of a trivial call, in ms", { timeout: Infinity }, async (t) => {
  const { url } = await serveFixture(t, "legacy");
  const routes = {
    "direct, stdio": await connectStdio(t, fixture("legacy")),
    "weir mcp": await connectStdio(t, [binary, "mcp", "--", ...fixture("legacy")]),
    "direct, HTTP": await connectOver(t, new StreamableHTTPClientTransport(new URL(url))),
    "weir serve and work, store.sync off": await throughServer(t, false),
    "weir serve and work": await throughServer(t, true),
  };
  const times = Object.fromEntries(Object.keys(routes).map((name) => [name, []]));
  for (let turn = -warmUpRounds; turn * round < calls; turn++) {
    for (const [name, client] of Object.entries(routes)) {
      const taken = await timeRound(client);
      if (turn >= 0) times[name].push(...taken);
    }
  }
  for (const [name, taken] of Object.entries(times)) {
    const at = (share) => taken.toSorted((a, b) => a - b)[Math.floor(share * taken.length)].toFixed(2);
    t.diagnostic(`${name}: median ${at(0.5)}, 99th percentile ${at(0.99)}`);
  }
});

import { readFileSync } from "node:fs";
import {
  assert,
  assertStatus,
  eventually,
  log,
  onEachStore,
  range,
  RawSocket,
  run,
  sleep,
  startWeir,
  test,
} from "../support/index.mjs";
import { levelReached } from "./support.mjs";

const types = { demo: {} };

function cpuSeconds(weir) {
  const fields = readFileSync(`/proc/${weir.process.pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

const shortages = {
  "a low descriptor limit": { launcher: ["prlimit", "--nofile=128"] },
  "a limit lowered while it runs": { lowerTo: 64 },
};
for (const [shortage, { launcher, lowerTo }] of Object.entries(shortages)) {
  const settings = { "load.calm": "200ms", "net.read_timeout": "60s" };
  onEachStore(
    `under ${shortage}, extra connections are refused calmly`,
    { types, launcher, settings },
    async (weir, t) => {
      const attempt = await weir.begin("demo");
      const reader = await weir.watch(attempt.id);
      await attempt.report();
      if (lowerTo)
        assert.equal((await run(t, "prlimit", [`--pid=${weir.process.pid}`, `--nofile=${lowerTo}`])).code, 0);

      const crowd = await Promise.all(range(1, 200).map(() => RawSocket.open(t, weir.url)));
      await crowd.at(-1).received(/^HTTP\/1.1 503.*Retry-After: 1/is);
      const before = cpuSeconds(weir);
      await sleep(1000);
      assert.ok(cpuSeconds(weir) - before < 0.3, "it does not spin");
      await attempt.report(log("those who were in are still served"));
      await reader.event("job.log");

      for (const { socket } of crowd) socket.destroy();
      await eventually(async () => assertStatus(await weir.as(undefined).get("/readyz"), 200));
    },
  );
}

test("short of descriptors, a replica closes just enough streams, and recovers", async (t) => {
  const settings = { "net.max_connections": 100, "load.calm": "500ms", "net.read_timeout": "60s" };
  const weir = await startWeir(t, { settings });
  const readers = await Promise.all(range(1, 80).map(() => weir.watchUser("alice")));
  const crowd = await Promise.all(range(1, 20).map(() => RawSocket.open(t, weir.url)));
  await readers[0].event("system.overloaded");
  assert.equal((await levelReached(weir, "busy")).cause, "descriptors");
  const closed = readers.filter(({ ended }) => ended).length;
  assert.ok(closed >= 6 && closed <= 12, `${closed} were closed`);
  for (const { socket } of crowd) socket.destroy();
  await levelReached(weir, "normal");
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { assert, eventually, freePort, Process, Redis, startRedis, tempFolder } from "../support/index.mjs";

/** A master, its replica and one Sentinel. */
export async function startSentinel(t) {
  const master = await startRedis(t, { "repl-diskless-sync-delay": 0 });
  const replica = await startRedis(t, { replicaof: ["127.0.0.1", master.port] });
  await eventually(async () => /state=online/.test(await master.cli("info", "replication")));

  const sentinel = new Redis(t, await freePort(), {});
  const file = join(tempFolder(t), "sentinel.conf");
  const directives = [
    `port ${sentinel.port}`,
    "bind 127.0.0.1",
    `sentinel monitor main 127.0.0.1 ${master.port} 1`,
    "sentinel down-after-milliseconds main 60000", // Only failOver() promotes.
  ];
  writeFileSync(file, directives.join("\n"));
  await new Process(t, "redis-server", [file, "--sentinel"]).printed(/\+slave/);

  return {
    url: `redis+sentinel://127.0.0.1:${sentinel.port}/main`,

    /** The replica gets all that the master has now, and nothing later. */
    async stopReplicating() {
      await master.cli("set", "mark", 1);
      await eventually(async () => (await replica.cli("get", "mark")) === "1");
      assert.equal(await master.cli("acl", "setuser", "default", "-psync", "-sync"), "OK");
      await master.cli("client", "kill", "type", "replica");
    },

    stopMaster: () => master.stop(),

    async failOver() {
      await eventually(async () => (await sentinel.cli("sentinel", "failover", "main")) === "OK");
    },
  };
}

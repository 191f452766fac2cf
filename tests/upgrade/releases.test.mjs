import { once } from "node:events";
import { statSync } from "node:fs";
import net from "node:net";
import { setImmediate } from "node:timers/promises";
import { assert, defer, eventually, startWeir, test, unlimited, Weir } from "../support/index.mjs";
import { assertWhole, recorded, releases, restorers } from "./recorded.mjs";
import { forGood } from "./view.mjs";

/** Each lets a migration of the store begin, and ends it midway. */
const interrupters = {
  async sqlite(t, store) {
    const log = `${store.slice("sqlite:".length)}-wal`;
    const weir = new Weir(t, { store, launcher: ["prlimit", "--fsize=100000"] });
    assert.match((await weir.launch().exit()).stderr, /cannot open the database/);

    const process = weir.launch({ launcher: [] });
    // The one transaction reaches the log only as it commits.
    while (!statSync(log, { throwIfNoEntry: false })?.size) await setImmediate();
    await process.stop("SIGKILL");
  },
  async redis(t, store) {
    let jobs = 0;
    const relay = net.createServer((client) => {
      const server = net.connect(new URL(store).port, "127.0.0.1");
      for (const socket of [client, server]) socket.on("error", () => {});
      server.pipe(client).on("close", () => server.end());
      client.on("data", (bytes) => {
        if (jobs > 150) return;
        jobs += bytes.toString("latin1").split("\r\ndescription\r\n").length - 1;
        server.write(bytes);
      });
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    defer(t, () => relay.close());
    const process = new Weir(t, { store: `redis://127.0.0.1:${relay.address().port}` }).launch();
    await eventually(() => jobs > 150, { interval: 5 });
    await process.stop("SIGKILL");
  },
};

for (const release of releases) {
  for (const [name, restore] of Object.entries(restorers)) {
    const read = (file) => recorded(release, name, file);
    const open = (t, store) => startWeir(t, { store, settings: { ...forGood, ...unlimited }, config: "" });

    test(`what ${release} stored in ${name} opens whole, and its jobs go on`, async (t) => {
      await assertWhole(t, [await open(t, await restore(t, read("data")))], JSON.parse(read("view.json")));
    });

    test(`so it does in ${name} after a migration from ${release} was killed halfway`, async (t) => {
      const store = await restore(t, read("data"));
      await interrupters[name](t, store);
      // On Redis, several replicas may take up the migration together.
      const replicas = await Promise.all((name === "redis" ? [1, 2, 3] : [1]).map(() => open(t, store)));
      await assertWhole(t, replicas, JSON.parse(read("view.json")));
    });
  }
}

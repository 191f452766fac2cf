import { once } from "node:events";
import net from "node:net";
import { assert, defer, range, startRedis, startWeir, test, unlimited, Weir } from "../support/index.mjs";
import { assertRefused, emptyStore, kinds, migrate, startMigration } from "./support.mjs";

const input = "x".repeat(2 ** 20);
const jobCount = 12;

/** A way to Redis that falls silent once Redis has sent so many bytes. */
async function relayUntil(t, redis, bytes) {
  const relay = net.createServer((client) => {
    const server = net.connect(redis.port, "127.0.0.1");
    for (const socket of [client, server]) socket.on("error", () => {});
    client.pipe(server).on("close", () => client.end());
    server.on("data", (reply) => ((bytes -= reply.length) > 0 ? client.write(reply) : relay.emit("silent")));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  defer(t, () => relay.close());
  return { url: `redis://127.0.0.1:${relay.address().port}`, silent: once(relay, "silent") };
}

test("a copy that was killed is not served or moved on, and the next run makes it whole", async (parent) => {
  const redis = await startRedis(parent);
  const settings = { ...unlimited, "limits.input_bytes": "2MiB" };
  const source = await startWeir(parent, { store: redis.url, types: { demo: {} }, settings });
  const submitAll = () =>
    Promise.all(range(1, jobCount).map((n) => source.submit("demo", { input, user: `u${n}` })));
  let jobs = await submitAll();
  await source.stop();

  const targets = {};
  for (const kind of kinds) {
    const store = (targets[kind] = await emptyStore(parent, kind));
    // The source is read once before it is copied.
    const relay = await relayUntil(parent, redis, 1.95 * jobCount * input.length);
    const migration = startMigration(parent, relay.url, store);
    await relay.silent;
    await migration.printed(/^Copying: \d+ of \d+ rows, \d+%$/m);
    await migration.stop("SIGKILL");
    const { code, stderr } = await new Weir(parent, { store }).launch().exit();
    assert.match(stderr, /the store holds an unfinished copy/);
    assert.notEqual(code, 0);
    await assertRefused(
      startMigration(parent, store, await emptyStore(parent, "sqlite")),
      65,
      /unfinished copy/,
    );
  }

  // The source goes back into service for a while, so what the targets have is out of date.
  await source.start();
  for (const { user } of jobs) await source.delete(`/v1/users/${user}`);
  jobs = [await source.submit("demo", { input })];
  await source.stop();

  for (const [kind, store] of Object.entries(targets)) {
    await parent.test(kind, async (t) => {
      assert.match((await migrate(t, redis.url, store)).stderr, /Erasing an unfinished copy/);
      const weir = await startWeir(t, { store });
      assert.deepEqual(
        (await weir.jobs()).map(({ id }) => id),
        [jobs[0].id],
      );
      assert.equal((await weir.claim("demo")).job.input, input);
    });
  }
});

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  assert,
  assertHas,
  binary,
  dataOf,
  keys,
  log,
  root,
  run,
  startPostgresDatabase,
  startRedis,
  startWeir,
  tempFolder,
  test,
  typesOf,
  Weir,
} from "../support/index.mjs";

test("a backup of a live store serves what it held, and announces what came after it", async (t) => {
  const weir = await startWeir(t, { types: { demo: {} } });
  const attempt = await weir.begin("demo", { input: "x".repeat(300_000) });
  await attempt.report(log("saved"));
  const saved = await weir.events(attempt.id);
  const file = join(tempFolder(t), "copy of weir.db");
  assertHas(await weir.cli(["backup", file, "--store", weir.options.store]), { code: 0 });
  await attempt.report(log("not saved"));
  const { head: beyond } = await weir.job(attempt.id);

  const restored = await startWeir(t, { store: `sqlite:${file}` });
  assert.deepEqual(await restored.events(attempt.id), saved);
  assert.equal((await restored.job(attempt.id)).input.length, 300_000);
  await attempt.through(restored).report(log("new"));
  const resumed = await restored.events(attempt.id, { after: beyond });
  assert.deepEqual([typesOf(resumed), resumed[1].data], [["system.gap", "job.log"], "new"]);
  assert.notEqual(resumed[1].id, beyond);
});

test("a backup of a store that is not there fails, naming it, and makes no file", async (t) => {
  const folder = tempFolder(t);
  const [store, file] = [join(folder, "missing.db"), join(folder, "copy.db")];
  const { code, stderr } = await new Weir(t).cli(["backup", file, "--store", `sqlite:${store}`]);
  assert.notEqual(code, 0);
  assert.match(stderr, /missing\.db/);
  assert.deepEqual([existsSync(store), existsSync(file)], [false, false]);
});

const manual = readFileSync(join(root, "docs/migrate.md"), "utf8");

/** The shell scripts under one of the manual's headings. */
function scriptsUnder(heading) {
  const section = manual.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`));
  return [...section.matchAll(/^```sh\n(.*?)^```/gms)].map(([, script]) => script);
}

/** Each gives a server's options, the manual's variables, and the store's own server if that must be stopped. */
const setUps = {
  SQLite(t) {
    const DATA = tempFolder(t);
    const settings = { "auth.admin_key": undefined, "auth.token_secret": undefined };
    return { options: { store: `sqlite:${join(DATA, "weir.db")}`, settings }, env: { DATA } };
  },
  async Redis(t) {
    const server = await startRedis(t, { "repl-diskless-sync-delay": 0 });
    return { options: { store: server.url }, env: { URL: server.url, DATA: server.options.dir }, server };
  },
  async PostgreSQL(t) {
    const { url } = await startPostgresDatabase(t);
    return { options: { store: url }, env: { URL: url } };
  },
};

for (const [name, setUp] of Object.entries(setUps)) {
  test(`the manual's commands back up ${name} while it is in use, and restore it`, async (t) => {
    const { options, env, server } = await setUp(t);
    const variables = { ...env, BACKUP: tempFolder(t), PATH: `${dirname(binary)}:${process.env.PATH}` };
    const follow = async (script) => {
      const { code, stderr } = await run(t, "bash", ["-euc", script], { env: variables });
      assert.equal(code, 0, stderr);
    };
    const [backUp, restore] = scriptsUnder(name);

    const weir = await startWeir(t, options);
    const [app, worker] = [weir.as(keys.app), weir.as(keys.worker)];
    await worker.declare("demo");
    await app.submit("demo", { input: "x".repeat(100_000) });
    const attempt = await worker.claim("demo");
    await attempt.report(log("saved"));
    const reader = await app.asUser("alice");
    const saved = await reader.events(attempt.id);
    await follow(backUp);
    await attempt.report(log("not saved"));
    const lost = await app.submit("demo");
    const { head: beyond } = await app.job(attempt.id);

    await weir.stop("SIGKILL");
    await server?.stop();
    await follow(restore);
    await server?.start();
    await weir.start();
    assert.deepEqual(await reader.events(attempt.id), saved);
    assert.equal((await app.get(`/v1/jobs/${lost.id}`)).status, 404);
    await attempt.report(log("new"));
    const resumed = await reader.events(attempt.id, { after: beyond });
    assert.deepEqual([resumed[0].type, resumed.at(-1).data], ["system.gap", "new"]);
    assert.notEqual(resumed.at(-1).id, beyond);
    assert.deepEqual(dataOf(await reader.events(attempt.id), "job.log"), ["saved", "new"]);
  });
}

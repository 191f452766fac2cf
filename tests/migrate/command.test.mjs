import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { download, pathOf, putFile } from "../files/support.mjs";
import {
  assert,
  assertStatus,
  binary,
  freePort,
  keys,
  Process,
  root,
  startPostgresDatabase,
  startRedis,
  startWeir,
  tempFolder,
  test,
} from "../support/index.mjs";
import { assertRefused, emptyStore, kinds, migrate, startMigration } from "./support.mjs";

/** A running server with one job. */
async function startWithJob(t, store) {
  const weir = await startWeir(t, { store, types: { demo: {} } });
  return Object.assign(weir, { id: (await weir.submit("demo")).id });
}

async function storeWithJob(t) {
  const store = await emptyStore(t, "sqlite");
  await (await startWithJob(t, store)).stop();
  return store;
}

for (const kind of kinds) {
  test(`${kind} is refused while it is in use, and as a target while it holds other data`, async (t) => {
    const [store, other, empty] = [
      await emptyStore(t, kind),
      await storeWithJob(t),
      await emptyStore(t, "sqlite"),
    ];
    await assertRefused(startMigration(t, store, other), 65, /the source holds nothing of Weir's/);
    const weir = await startWithJob(t, store);
    await assertRefused(startMigration(t, store, empty), 75, /the source.* is in use/);
    assert.equal(existsSync(empty.slice("sqlite:".length)), false);
    await assertRefused(startMigration(t, other, store), 75, /the target.* is in use/);
    await weir.stop();
    await assertRefused(startMigration(t, other, store), 65, /the target holds other data \(1 job, /);
    await weir.start();
    assert.deepEqual(
      (await weir.jobs()).map(({ id }) => id),
      [weir.id],
    );
  });
}

test("submits from SQL that are not jobs yet hold a move back, until a replica has taken them in", async (t) => {
  const [database, target] = [await startPostgresDatabase(t), await emptyStore(t, "sqlite")];
  const weir = await startWithJob(t, database.url);
  await weir.stop();
  const id = await database.sql(`SELECT weir.submit('{"type": "demo", "user": "ann"}')`);
  await assertRefused(startMigration(t, database.url, target), 75, /not jobs yet \(1\).*run a replica on it/);
  const other = await startWithJob(t, await emptyStore(t, "sqlite"));
  await other.stop();
  const intoIt = await startMigration(t, other.options.store, database.url).exit();
  assert.notEqual(intoIt.code, 0);
  assert.match(intoIt.stderr, /the target holds other data: submits from SQL/);

  await weir.start();
  await weir.claim("demo");
  await weir.claim("demo");
  await weir.stop();
  await migrate(t, database.url, target);
  assert.equal((await (await startWeir(t, { store: target })).job(id)).user, "ann");
});

test("keys, tokens and files stay valid for one who does as the command says", async (t) => {
  const ownSecrets = { "auth.admin_key": undefined, "auth.token_secret": undefined };
  const source = await startWeir(t, { settings: ownSecrets });
  await source.as(keys.worker).declare("demo");
  const app = source.as(keys.app);
  await app.submit("demo");
  const attempt = await source.as(keys.worker).claim("demo");
  assertStatus(await putFile(attempt, "a.txt", "made before"), 200);
  const token = await app.token("alice");
  await source.stop();

  const store = await emptyStore(t, "postgres");
  const { stdout } = await migrate(t, source.options.store, store);
  const [, secrets] = /token secret are in (\S+)\. .*give every replica/.exec(stdout);
  const [, folder] = /files are in (\S+)\. Set `files.store`/.exec(stdout);
  const weir = await startWeir(t, {
    store,
    args: ["--config", secrets],
    settings: { ...ownSecrets, "files.store": folder },
  });
  assert.equal(String((await download(weir.as(token), pathOf(attempt.id, "a.txt"))).bytes), "made before");
});

test("each side's settings may come from a file, and no message shows a password", async (t) => {
  const password = "hunter2-hunter2";
  const [source, redis, postgres] = [
    await storeWithJob(t),
    await startRedis(t, { requirepass: password }),
    await startPostgresDatabase(t),
  ];
  const file = join(tempFolder(t), "new.toml");
  writeFileSync(file, `[store]\nurl = "redis://:${password}@127.0.0.1:${redis.port}"\nprefix = "moved"\n`);
  const moved = await new Process(t, binary, ["migrate", "--from", source, "--to-config", file]).exit();
  assert.equal(moved.code, 0, moved.stderr);
  assert.doesNotMatch(moved.stdout + moved.stderr, /hunter2/);
  assert.match(await redis.cli("-a", password, "keys", "*job_*"), /^moved:/);

  const nobody = `127.0.0.1:${await freePort()}`;
  for (const [url, code, cause] of [
    [`redis://:${password}x@127.0.0.1:${redis.port}`, 70, /the target: .*password/],
    [postgres.url.replace(/:[^:]*@/, `:${password}@`), 70, /the target: .*password authentication failed/],
    [`redis://:${password}@${nobody}`, 75, /the target: .*refused/],
    [`postgres://weir:${password}@${nobody}/weir`, 75, /the target: .*refused/],
    [`redis://:${password}@127.0.0.1:port`, 78, /--to/],
    [`postgres://weir:${password}%zz@${nobody}`, 78, /--to/],
    [`mysql://weir:${password}@${nobody}`, 78, /--to/],
  ]) {
    assert.doesNotMatch(await assertRefused(startMigration(t, source, url), code, cause), /hunter2/);
  }
  await assertRefused(startMigration(t, source, source), 64, /name the same store/);
  const alone = new Process(t, binary, ["migrate", "--from", source], { env: { WEIR_STORE_URL: redis.url } });
  await assertRefused(alone, 64, /give --to URL/);
});

test("the manual's Redis user can move a store in and out, once it may scan", async (t) => {
  const [redis, source] = [await startRedis(t), await storeWithJob(t)];
  const manual = readFileSync(join(root, "docs/redis.md"), "utf8");
  const rules = /ACL SETUSER (.*?)```/s.exec(manual)[1].replace(/['\\]/g, "").trim().split(/\s+/);
  assert.equal(await redis.cli("acl", "setuser", ...rules), "OK");
  const url = redis.url.replace("//", "//weir:PASSWORD@");
  await assertRefused(startMigration(t, source, url), 75, /the target: .*scan/);
  assert.equal(await redis.cli("acl", "setuser", "weir", "+scan", "+hscan"), "OK");
  await migrate(t, source, url);
  await migrate(t, url, await emptyStore(t, "sqlite"));
});

import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  assert,
  assertProblem,
  assertStatus,
  eventually,
  onEachSharedStore,
  startFleet,
  startHaproxy,
  startNginx,
  startRedis,
  startSharedStore,
  startWeir,
  tempFolder,
  test,
  Weir,
} from "../support/index.mjs";
import { filesIn, startS3 } from "../support/s3.mjs";
import { download, pathOf, postFile, putFile, upload } from "./support.mjs";

const types = { demo: { lease_ms: 600_000 } };

for (const [name, balancer] of Object.entries({ HAProxy: startHaproxy, nginx: startNginx })) {
  test(`behind ${name}, every replica serves a large file that one of them took`, async (t) => {
    const { settings } = await startS3(t);
    const fleet = await startFleet(t, { balancer, settings, types });
    const [attempt, bytes] = [await fleet.begin("demo"), randomBytes(40e6)];
    assertStatus(await putFile(attempt, "a", bytes), 200);
    assertStatus(await postFile(fleet, bytes), 201);
    for (const api of [fleet, ...fleet.replicas])
      assert.ok((await download(api, pathOf(attempt.id, "a"))).bytes.equals(bytes));
  });
}

test("a replica that does not share the file store says so at its start and to callers", async (t) => {
  const [store, shared, own] = [await startSharedStore(t), tempFolder(t), tempFolder(t)];
  const start = (folder) => startWeir(t, { store: store.url, types, settings: { "files.store": folder } });
  const first = await start(shared);
  const attempt = await first.begin("demo");
  await putFile(attempt, "a", "one");

  const [apart, without] = [await start(own), await start(undefined)];
  const [, marker] = await apart.process.printed(/not the file store that the fleet uses.*(weir-marker-\w+)/);
  await without.process.printed(/other replicas have a `files.store`/);
  for (const replica of [apart, without]) {
    assertProblem(await replica.get(pathOf(attempt.id, "a")), 503, "files_not_shared");
    assertProblem(await postFile(replica, "two"), 503, "files_not_shared");
  }
  await apart.delete(`/v1/jobs/${attempt.id}`);
  await eventually(() => filesIn(shared).length === 0);

  writeFileSync(join(own, marker), "");
  await upload(apart, "two");
});

onEachSharedStore("with no file store, a file is refused with the setting's name", async (store, t) => {
  const weir = await startWeir(t, { store: store.url });
  assert.match(assertStatus(await postFile(weir, "one"), 400).detail, /files\.store/);
});

test("wrong settings for S3 are named at the start", async (t) => {
  const { settings } = await startS3(t);
  for (const [change, cause] of [
    [{ "files.s3_secret_key": "not-the-secret-0123456789" }, /403 \(SignatureDoesNotMatch\)/],
    [{ "files.store": "s3://missing" }, /404 \(NoSuchBucket\)/],
  ]) {
    const weir = await startWeir(t, { settings: { ...settings, ...change } });
    await weir.process.printed(cause);
    assertProblem(await postFile(weir, "one"), 503, "files_unavailable");
  }
  const keyless = new Weir(t, { settings: { ...settings, "files.s3_secret_key": undefined } });
  assert.match(
    (await keyless.launch().exit()).stderr,
    /needs `files.s3_access_key` and `files.s3_secret_key`/,
  );
});

test("while S3 is down, files get 503 and jobs are erased; their files go once it is back", async (t) => {
  const s3 = await startS3(t);
  const weir = await startWeir(t, { settings: s3.settings, types });
  const attempt = await weir.begin("demo");
  await putFile(attempt, "a", "one");
  await s3.stop();
  assertProblem(await weir.get(pathOf(attempt.id, "a")), 503, "files_unavailable");
  assertProblem(await putFile(attempt, "b", "two"), 503, "files_unavailable");
  assertStatus(await weir.delete(`/v1/jobs/${attempt.id}`), 204);
  assert.equal(s3.stored().length, 1);
  await s3.start();
  await eventually(() => s3.stored().length === 0);
});

test("a folder that is full or has lost a file gives a clear error", async (t) => {
  const folder = tempFolder(t);
  const launcher = ["prlimit", "--fsize=100000"];
  const weir = await startWeir(t, {
    store: (await startSharedStore(t)).url,
    launcher,
    types,
    settings: { "files.store": folder },
  });
  const attempt = await weir.begin("demo");
  assertProblem(await putFile(attempt, "a", Buffer.alloc(200_000)), 503, "files_unavailable");
  await weir.process.printed(/File too large/);
  assert.deepEqual(filesIn(folder), []);

  assertStatus(await putFile(attempt, "a", "one"), 200);
  rmSync(join(folder, filesIn(folder)[0]));
  assertProblem(await weir.get(pathOf(attempt.id, "a")), 410, "file_lost");
});

test("a job and its files can be erased while the store is full", async (t) => {
  const [redis, folder] = [await startRedis(t), tempFolder(t)];
  const weir = await startWeir(t, { store: redis.url, types, settings: { "files.store": folder } });
  const attempt = await weir.begin("demo");
  assertStatus(await putFile(attempt, "a", "one"), 200);
  await redis.cli("config", "set", "maxmemory", "1");
  assertProblem(await putFile(attempt, "b", "two"), 503, "store_full");
  assertStatus(await weir.delete(`/v1/jobs/${attempt.id}`), 204);
  await eventually(() => filesIn(folder).length === 0);
});

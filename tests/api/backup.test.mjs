import { existsSync } from "node:fs";
import { join } from "node:path";
import { assert, assertHas, log, startWeir, tempFolder, test, typesOf, Weir } from "../support/index.mjs";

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

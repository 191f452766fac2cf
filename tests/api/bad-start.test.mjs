import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assert, assertHas, startWeir, tempFolder, test, Weir } from "../support/index.mjs";

async function assertNoStart(t, options, ...causes) {
  const { code, stdout, stderr } = await Object.assign(new Weir(t, options), { port: options.port ?? 0 })
    .launch()
    .exit();
  assert.ok(code > 0 && stdout === "", `exit ${code}: ${stdout}`);
  for (const cause of causes) assert.match(stderr, cause);
}

test("a mistyped setting stops the start with the key, the place and the nearest name", async (t) => {
  await assertNoStart(
    t,
    { config: '\n[streams]\nkeepalve = "5s"\n' },
    /streams\.keepalve/,
    /weir\.toml\D+3/,
    /streams\.keepalive/,
  );
  await assertNoStart(t, { settings: { "limits.stream_per_user": 1 } }, /--set/, /limits\.streams_per_user/);
});

test("a bad value stops the start with the key and the place", async (t) => {
  await assertNoStart(t, { env: { WEIR_STREAMS_KEEPALIVE: "soon" } }, /WEIR_STREAMS_KEEPALIVE/, /soon/);
  await assertNoStart(t, { settings: { "progress.interval": 500 } }, /progress\.interval/, /ms/);
  await assertNoStart(t, { config: "[streams\n" }, /weir\.toml\D+1/);
  await assertNoStart(t, { store: "mysql://127.0.0.1/weir" }, /sqlite:/);
});

test("a stray WEIR_ variable only warns", async (t) => {
  const weir = await startWeir(t, { env: { WEIR_SERVICE_HOST: "127.0.0.1" } });
  await weir.process.printed(/WEIR_SERVICE_HOST/);
});

test("a settings file saved on Windows reads like a clean one", async (t) => {
  const weir = await startWeir(t, {
    config: '\ufeff[progress]\r\ninterval = "250ms"\r\n\r\n[types.demo]\r\nattempts = 2\r\n',
  });
  assertHas(await (await weir.begin("demo")).report(), { progress_interval_ms: 250 });
});

test("a taken port stops the start, naming the address", async (t) => {
  const { port } = await startWeir(t);
  await assertNoStart(t, { port }, new RegExp(`127.0.0.1:${port}`), /in use/);
});

test("a file that is no Weir store stops the start, and is left as it was", async (t) => {
  const file = join(tempFolder(t), "notes.txt");
  const notes = "These are not a database.\n".repeat(100);
  writeFileSync(file, notes);
  await assertNoStart(t, { store: `sqlite:${file}` }, /notes\.txt/);
  assert.equal(readFileSync(file, "utf8"), notes);
});

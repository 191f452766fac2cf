import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  assert,
  assertHas,
  assertStatus,
  keys,
  onEachSharedStore,
  onEachStore,
  startWeir,
  test,
  tokenSecret,
  Weir,
} from "../support/index.mjs";

const noSecrets = { "auth.admin_key": undefined, "auth.token_secret": undefined };

test("the first start on SQLite makes private secrets, which last, and which the CLI finds", async (t) => {
  const weir = await startWeir(t, { store: undefined, settings: noSecrets });
  const file = join(weir.folder, "weir", "weir.db.secrets");
  assert.equal(statSync(file).mode & 0o777, 0o600);
  const [, adminKey] = /admin_key\W+?["']([^"']+)/.exec(readFileSync(file, "utf8"));
  assert.ok(adminKey.length >= 32 && !weir.logs.includes(adminKey));
  assertStatus(await weir.as().get("/v1/jobs"), 401);
  const alice = await weir.as(adminKey).asUser("alice");

  await weir.restart();
  assertStatus(await alice.get("/v1/jobs"), 200);
  assertHas(await weir.cli(["jobs"], { env: { WEIR_KEY: undefined } }), { code: 0 });
});

onEachSharedStore("on a shared store, Weir does not start without its secrets", async (store, t) => {
  for (const name of Object.keys(noSecrets)) {
    const { code, stderr } = await new Weir(t, { store: store.url, settings: { [name]: undefined } })
      .launch()
      .exit();
    assert.notEqual(code, 0);
    assert.ok(stderr.includes(name), stderr);
  }
});

onEachStore(
  "keys and the token secret rotate through a list, and a running job goes on",
  { types: { demo: {} } },
  async (weir) => {
    const [newKey, newSecret] = [`new-${keys.app}`, `new-${tokenSecret}`];
    const statuses = (...credentials) =>
      Promise.all(credentials.map(async (each) => (await weir.as(each).get("/v1/jobs")).status));
    const oldToken = await weir.token("alice");
    const attempt = await weir.begin("demo");

    await weir.restart({
      settings: { "auth.app_key": [newKey, keys.app], "auth.token_secret": [newSecret, tokenSecret] },
    });
    const newToken = await weir.token("alice");
    assert.deepEqual(await statuses(keys.app, oldToken, newKey, newToken), [200, 200, 200, 200]);
    await attempt.complete();

    await weir.restart({ settings: { "auth.app_key": newKey, "auth.token_secret": newSecret } });
    assert.deepEqual(await statuses(keys.app, oldToken, newKey, newToken), [401, 401, 200, 200]);
  },
);

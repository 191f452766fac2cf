import {
  assert,
  edited,
  freePort,
  nginxConfig,
  onEachSharedStore,
  patientHaproxyConfig,
  startHaproxy,
  startNginx,
  startReplicas,
  startSharedStore,
  test,
} from "../support/index.mjs";

const settings = { "streams.keepalive": "1s" };
const urlsOf = (servers) => servers.map(({ url }) => url);

/** Audits the servers with the CLI of `weir`, and gives the findings. */
async function audit(weir, servers, patience = "20s") {
  const { code, stdout, stderr } = await weir.cli([
    "audit",
    "--json",
    "--patience",
    patience,
    ...urlsOf(servers),
  ]);
  assert.ok(stdout, stderr);
  const { findings } = JSON.parse(stdout);
  assert.equal(code, findings.length > 0 ? 1 : 0);
  return findings;
}

function assertFound(findings, fault, detail, remedy) {
  assert.deepEqual([...new Set(findings.map((finding) => finding.fault))], [fault], JSON.stringify(findings));
  assert.match(findings.map((finding) => finding.detail).join("\n"), detail);
  assert.match(findings[0].remedy, remedy);
}

test("weir audit tells a sound balancer from broken ones", async (t) => {
  const replicas = await startReplicas(t, await startSharedStore(t), 3, { settings });
  const [weir] = replicas;
  const editing =
    (start, base) =>
    (...edits) =>
      start(t, urlsOf(replicas), { config: (options) => edited(base(options), ...edits) });
  const haproxy = editing(startHaproxy, patientHaproxyConfig);
  const nginx = editing(startNginx, nginxConfig);

  await t.test("the replicas and both shipped configurations pass, and nothing is left behind", async () => {
    assert.deepEqual(await audit(weir, [await haproxy(), await nginx(), ...replicas]), []);
    const { code, stdout } = await weir.cli(["audit", "--patience", "20s", (await haproxy()).url]);
    assert.deepEqual([code, stdout], [0, "Replicas reached: 3. Faults found: 0.\n"]);
    assert.deepEqual(await weir.jobs(), []);
    assert.equal((await weir.get("/v1/types/weir-audit")).status, 404);
  });

  await t.test("affinity by address", async () => {
    const proxy = await haproxy([/balance roundrobin/, "balance source"]);
    assertFound(await audit(weir, [proxy]), "sticky", /one replica, though 3 are ready/, /affinity/);
  });

  await t.test("affinity by cookie", async () => {
    const proxy = await haproxy(
      [/^backend ready/m, "$&\n  cookie ROUTE insert indirect"],
      [/server (weir\d) \S+/g, "$& cookie $1"],
    );
    assertFound(await audit(weir, [proxy]), "sticky", /cookie ROUTE/, /affinity/);
  });

  await t.test("a cache", async () => {
    const caching = "proxy_cache all; proxy_cache_valid 1m; proxy_ignore_headers Cache-Control;";
    const proxy = await nginx(
      [/client_body_temp_path (\S+);/, "$& proxy_cache_path $1-cache keys_zone=all:1m;"],
      [/proxy_buffering off;/, caching],
    );
    assertFound(await audit(weir, [proxy]), "stale", /a later read did not show it/, /cache/);
  });

  await t.test("a proxy that buffers", async () => {
    const proxy = await nginx(
      [/proxy_buffering off;/, "proxy_ignore_headers X-Accel-Buffering;"],
      [/proxy_http_version 1.1;/, ""],
    );
    assertFound(await audit(weir, [proxy], "1s"), "buffering", /did not come through/, /proxy_buffering off/);
  });

  await t.test("an address where nothing listens", async () => {
    const nobody = { url: `http://127.0.0.1:${await freePort()}` };
    assertFound(await audit(weir, [...replicas, nobody]), "unavailable", /refused/, /address/);
    assert.equal((await weir.cli(["audit", nobody.url])).code, 69);
  });

  await t.test("a wrong key or a malformed URL is an error, not a finding", async () => {
    const wrongKey = await weir.cli(["audit", weir.url], { env: { WEIR_KEY: "wrong" } });
    assert.deepEqual([wrongKey.code, /admin key/.test(wrongKey.stderr)], [77, true]);
    assert.match((await weir.cli(["audit", "example"])).stderr, /example must be an http/);
  });
});

test("weir audit finds a proxy that cuts idle streams", async (t) => {
  const [weir] = await startReplicas(t, await startSharedStore(t), 1);
  const proxy = await startHaproxy(t, [weir.url], { idleTimeout: "3s" });
  assertFound(await audit(weir, [proxy]), "idle_cut", /keep-alives come every 15 s/, /timeout server/);
});

onEachSharedStore("weir audit finds replicas that do not match", async (store, t) => {
  const replicas = await startReplicas(t, store, 3, { settings });
  const [weir, , odd] = replicas;
  const auditWith = async (key, value) => {
    await odd.restart({ settings: { [key]: value } });
    delete odd.options.settings[key];
    return audit(weir, replicas);
  };
  const other = "a-different-secret-0123456789abcdef012345";

  await t.test("not at all", async () => assert.deepEqual(await audit(weir, replicas), []));
  await t.test("in a setting", async () => {
    const findings = await auditWith("limits.streams_per_user", 9);
    assertFound(
      findings,
      "settings",
      /limits\.streams_per_user is 9, but 3 on the others/,
      /one set of settings/,
    );
    assert.equal(findings[0].where, "weir3");
  });
  await t.test("in the token secret", async () => {
    assertFound(
      await auditWith("auth.token_secret", other),
      "secrets",
      /token_secret[^]*failed/,
      /same keys/,
    );
  });
  await t.test("in the admin key", async () => {
    assertFound(await auditWith("auth.admin_key", other), "secrets", /401/, /same keys/);
  });
  await t.test("in the store", async () => {
    const setting = { redis: "store.prefix", postgres: "store.schema" }[store.kind];
    assertFound(await auditWith(setting, "other"), "stale", /a store of its own/, new RegExp(setting));
  });
});

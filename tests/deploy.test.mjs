// Holds the files in deploy/ to each other and to the routes that Weir really has.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import {
  assert,
  assertStatus,
  edited,
  onEachSharedStore,
  root,
  run,
  startPostgres,
  startWeir,
  test,
} from "./support/index.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");
const manifests = readdirSync(join(root, "deploy/kubernetes")).map((name) =>
  yaml.load(read(`deploy/kubernetes/${name}`)),
);
const ofKind = (kind) => {
  const found = manifests.filter((manifest) => manifest.kind === kind);
  assert.notEqual(found.length, 0, `no ${kind}`);
  return found;
};
const settings = ofKind("ConfigMap")[0].data;
const servicesOf = (file) => yaml.load(read(`deploy/${file}`)).services;
const { weir: compose, postgres: composePostgres } = servicesOf("compose.yaml");
const { weir: composeOnRedis, redis: composeRedis } = servicesOf("compose.redis.yaml");
const port = Number(settings.WEIR_SERVER_LISTEN.split(":")[1]);
const routes = JSON.parse(read("docs/openapi.json")).paths;
const seconds = (text) => Number(/^(\d+)s$/.exec(text)[1]);

test("every grace period outlasts the drain", () => {
  const drain = seconds(settings.WEIR_DRAIN_DELAY) + seconds(settings.WEIR_DRAIN_TIMEOUT);
  for (const { spec } of ofKind("Deployment"))
    assert.ok(spec.template.spec.terminationGracePeriodSeconds > drain);
  for (const { stop_grace_period, environment } of [compose, composeOnRedis])
    assert.ok(seconds(stop_grace_period) > seconds(environment.WEIR_DRAIN_TIMEOUT));
});

test("probes call routes that exist, and probes and scalers use the port that Weir listens on", () => {
  for (const { spec } of ofKind("Deployment")) {
    const [container] = spec.template.spec.containers;
    assert.deepEqual(container.ports, [{ name: "http", containerPort: port }]);
    for (const probe of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
      assert.ok(routes[probe.httpGet.path]?.get, probe.httpGet.path);
    }
  }
  for (const { spec } of ofKind("ScaledObject")) {
    const url = new URL(spec.triggers[0].metadata.url);
    assert.equal(Number(url.port), ofKind("Service")[0].spec.ports[0].port);
  }
  assert.ok(read("deploy/Dockerfile").includes(`WEIR_SERVER_LISTEN=${settings.WEIR_SERVER_LISTEN}`));
  for (const { ports } of [compose, composeOnRedis]) assert.ok(ports[0].endsWith(`:${port}`));
});

/** Runs the guide's shell blocks with a kubectl that only prints, and gives the arguments of each call. */
async function kubectlCalls(t) {
  const guide = read("docs/capacity.md").split("## Kubernetes")[1];
  const blocks = [...guide.matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  const script = ['kubectl() { echo "$*"; }', ...blocks].join("\n");
  const { code, stdout } = await run(t, "bash", ["-euc", script]);
  assert.equal(code, 0);
  return stdout.trim().split("\n");
}

/** Makes the change that a kubectl call would make to `secrets`. */
function applyToSecrets(secrets, call) {
  const [, created] = /create secret generic (\S+)/.exec(call) ?? [];
  const literals = [...call.matchAll(/--from-literal=(\w+)=(\S+)/g)].map(([, key, value]) => [key, value]);
  if (created) secrets[created] = Object.fromEntries(literals);
  const [, patched, patch] = /patch secret (\S+) -p (.*)/.exec(call) ?? [];
  if (patched) Object.assign(secrets[patched], JSON.parse(patch).stringData);
}

test("KEDA's token reads its fields from a real server at each step of the guide's key rotation", async (t) => {
  const [{ name, key }] = ofKind("TriggerAuthentication")[0].spec.secretTargetRef;
  const weir = await startWeir(t, { types: { report: {} }, settings: { "auth.monitor_key": undefined } });
  const secrets = {};
  const tokens = new Set();
  let isDeployed = false;
  for (const call of await kubectlCalls(t)) {
    applyToSecrets(secrets, call);
    // Pods read their Secret when they start; KEDA may read its own at any time.
    if (/^apply |rollout restart /.test(call)) {
      await weir.restart({ env: { WEIR_AUTH_MONITOR_KEY: secrets.weir.WEIR_AUTH_MONITOR_KEY } });
      isDeployed = true;
    }
    if (!isDeployed) continue;
    tokens.add(secrets[name][key]);
    for (const { spec } of ofKind("ScaledObject")) {
      const { url, valueLocation } = spec.triggers[0].metadata;
      const body = assertStatus(await weir.as(secrets[name][key]).get(new URL(url).pathname), 200);
      const value = valueLocation.split(".").reduce((object, field) => object?.[field], body);
      assert.ok(Number.isInteger(value), `${valueLocation} is ${value}`);
    }
  }
  assert.equal(tokens.size, 2);
  assertStatus(await weir.as([...tokens][0]).get("/v1/scale"), 401);
});

test("behind an ingress, each user's address has its own limits, and a user cannot name another", async (t) => {
  // This test calls from loopback, so it passes on the ingress's address as one more hop.
  const env = {
    ...settings,
    WEIR_NET_TRUSTED_PROXIES: `${settings.WEIR_NET_TRUSTED_PROXIES ?? ""},127.0.0.1`,
  };
  const weir = await startWeir(t, { env, settings: { "limits.streams_per_ip": 1 } });
  const ingresses = ["10.244.1.7", "172.20.3.4", "192.168.5.6", "100.96.0.9", "fd00:10:244::7"];
  for (const [n, ingress] of ingresses.entries()) {
    const user = await weir.asUser(`user${n}`);
    const from = (hops) => ({
      headers: { accept: "text/event-stream", "x-forwarded-for": `${hops}, ${ingress}` },
    });
    await user.watchUser("me", from(`192.0.2.${n}`));
    await user.watchUser("me", from(`198.51.100.${n}`));
    const refused = await user.open("GET", "/v1/users/me/events", from(`203.0.113.${n}, 192.0.2.${n}`));
    assert.equal(refused.resume().statusCode, 429);
  }
});

onEachSharedStore("the Deployments' arguments and settings start a replica", async (store, t) => {
  for (const { spec } of ofKind("Deployment")) {
    const [command, ...args] = spec.template.spec.containers[0].args;
    assert.equal(command, "serve");
    // The harness's --listen overrides the ConfigMap's address.
    const weir = await startWeir(t, { store: store.url, args, env: settings });
    assert.doesNotMatch(weir.logs, /WEIR_/);
    assert.equal((await weir.get("/readyz")).status, args.includes("--standby") ? 503 : 200);
  }
});

test("the Compose file's store URL and password reach the database that it makes", async (t) => {
  const fill = (text) => text.replace(/\$\{POSTGRES_PASSWORD[^}]*\}/, "p@ss/word: 100%");
  const { POSTGRES_USER: user, POSTGRES_DB: database, POSTGRES_PASSWORD } = composePostgres.environment;
  // What the image does at its first start, except that this role is no superuser.
  const postgres = await startPostgres(t);
  await postgres.sql(
    `DROP DATABASE weir; DROP ROLE weir;
     CREATE ROLE ${user} LOGIN PASSWORD '${fill(POSTGRES_PASSWORD)}'; CREATE DATABASE ${database} OWNER ${user};`,
    "postgres",
  );
  const { WEIR_STORE_URL: url, PGPASSWORD } = compose.environment;
  const weir = await startWeir(t, {
    store: edited(url, [/@postgres:5432\//, `@127.0.0.1:${postgres.port}/`]),
    env: { PGPASSWORD: fill(PGPASSWORD) },
    types: { demo: {} },
  });
  assert.equal((await weir.job((await weir.submit("demo")).id)).status, "pending");
});

test("the Redis of the Compose file syncs before it replies", () => {
  const option = (name) => composeRedis.command[composeRedis.command.indexOf(`--${name}`) + 1];
  assert.deepEqual([option("appendonly"), option("appendfsync")], ["yes", "always"]);
});

// Holds the files in deploy/ to each other and to the routes that Weir really has.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import { assert, assertStatus, keys, root, startRedis, startWeir, test } from "./support/index.mjs";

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
const compose = yaml.load(read("deploy/compose.yaml")).services.weir;
const port = Number(settings.WEIR_SERVER_LISTEN.split(":")[1]);
const routes = JSON.parse(read("docs/openapi.json")).paths;
const seconds = (text) => Number(/^(\d+)s$/.exec(text)[1]);

test("every grace period outlasts the drain", () => {
  const drain = seconds(settings.WEIR_DRAIN_DELAY) + seconds(settings.WEIR_DRAIN_TIMEOUT);
  for (const { spec } of ofKind("Deployment"))
    assert.ok(spec.template.spec.terminationGracePeriodSeconds > drain);
  assert.ok(seconds(compose.stop_grace_period) > seconds(compose.environment.WEIR_DRAIN_TIMEOUT));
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
  assert.ok(compose.ports[0].endsWith(`:${port}`));
});

test("the KEDA objects read fields that a real server gives to the key that they hold", async (t) => {
  const weir = await startWeir(t, { types: { report: {} } });
  const [{ key }] = ofKind("TriggerAuthentication")[0].spec.secretTargetRef;
  const keda = weir.as(keys[/^WEIR_AUTH_(\w+)_KEY$/.exec(key)[1].toLowerCase()]);
  for (const { spec } of ofKind("ScaledObject")) {
    const { url, valueLocation } = spec.triggers[0].metadata;
    const body = assertStatus(await keda.get(new URL(url).pathname), 200);
    const value = valueLocation.split(".").reduce((object, name) => object?.[name], body);
    assert.ok(Number.isInteger(value), `${valueLocation} is ${value}`);
  }
});

test("the Deployments' arguments and settings start a replica", async (t) => {
  const redis = await startRedis(t);
  for (const { spec } of ofKind("Deployment")) {
    const [command, ...args] = spec.template.spec.containers[0].args;
    assert.equal(command, "serve");
    // The harness's --listen overrides the ConfigMap's address.
    const weir = await startWeir(t, { store: redis.url, args, env: settings });
    assert.doesNotMatch(weir.logs, /WEIR_/);
    assert.equal((await weir.get("/readyz")).status, args.includes("--standby") ? 503 : 200);
  }
});

import { copyFileSync, writeFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import {
  Api,
  assert,
  assertStatus,
  eventually,
  freePort,
  keys,
  Process,
  root,
  tempFolder,
} from "../support/index.mjs";

export const rulesFolder = join(root, "deploy/prometheus");

/** One scrape. `sum(name, labels)` adds up the series that have those labels, and fails if there are none. */
export async function scrape(weir) {
  const { status, text } = await weir.as(keys.monitor).get("/metrics");
  assert.equal(status, 200);
  const samples = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels = "", value]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="(.*?)"/g)].map((match) => match.slice(1))),
    value: Number(value),
  }));
  const series = (name, labels = {}) =>
    samples.filter((s) => s.name === name && Object.entries(labels).every(([k, v]) => s.labels[k] === v));
  const sum = (name, labels) => {
    const found = series(name, labels);
    assert.notEqual(found.length, 0, `no series ${name} ${JSON.stringify(labels ?? {})}`);
    return found.reduce((total, { value }) => total + value, 0);
  };
  return { text, series, sum };
}

/** Waits until each of `expected`, `[name, labels, value]`, is so. */
export const metricsBecome = (weir, expected) =>
  eventually(async () => {
    const { sum } = await scrape(weir);
    assert.deepEqual(
      expected.map(([name, labels]) => [name, labels, sum(name, labels)]),
      expected,
    );
    return true;
  });

/** The server's log lines with this message. Every whole line must be JSON. */
export const logged = (weir, message) =>
  weir.logs
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line))
    .filter((line) => line.message === message);

/** Prometheus with the shipped configuration and rules, scraping `replicas` every second. */
export async function startPrometheus(t, replicas) {
  const folder = tempFolder(t);
  const config = yaml.load(readFileSync(join(rulesFolder, "prometheus.yml"), "utf8"));
  config.global = { scrape_interval: "1s", evaluation_interval: "1s" };
  config.scrape_configs[0].static_configs = [{ targets: replicas.map(({ url }) => new URL(url).host) }];
  writeFileSync(join(folder, "prometheus.yml"), yaml.dump(config));
  writeFileSync(join(folder, "monitor.key"), `${keys.monitor}\n`);
  copyFileSync(join(rulesFolder, "alerts.yml"), join(folder, "alerts.yml"));

  const address = `127.0.0.1:${await freePort()}`;
  const flags = [
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=data",
    `--web.listen-address=${address}`,
  ];
  new Process(t, "prometheus", flags, { cwd: folder });
  const api = new Api(t, `http://${address}`);
  const query = async (text) =>
    assertStatus(await api.get("/api/v1/query", { query: text }), 200).data.result;
  const value = async (text) => Number((await query(text))[0]?.value[1]);
  await eventually(async () => (await value("sum(up)")) === replicas.length, {
    timeout: 60_000,
    interval: 250,
  });
  return { query, value };
}

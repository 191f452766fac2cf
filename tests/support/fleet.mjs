import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Api } from "./api.mjs";
import { freePort } from "./net.mjs";
import { Process } from "./process.mjs";
import { startRedis } from "./redis.mjs";
import { eventually, range, tempFolder } from "./test.mjs";
import { keys, startWeir } from "./weir.mjs";

function roundRobin({ port, backends, idleTimeout }) {
  const servers = backends.map(
    (url, i) => `  server weir${i} ${new URL(url).host} check inter 200ms rise 1 fall 1`,
  );
  return `
global
  nbthread 1
  maxconn 4000
defaults
  mode http
  retries 3
  option redispatch 1
  timeout connect 5s
  timeout check 10s
  timeout client ${idleTimeout}
  timeout server ${idleTimeout}
listen weir
  bind 127.0.0.1:${port}
  balance roundrobin
  option forwardfor
  option httpchk GET /readyz
${servers.join("\n")}
`;
}

/**
 * HAProxy in front of the URLs `backends`, taking each request to the next in turn. Gives `{url, process}`.
 * `config({port, backends, idleTimeout})` may give another configuration's text.
 */
export async function startHaproxy(t, backends, { idleTimeout = "5m", config = roundRobin } = {}) {
  const port = await freePort();
  const file = join(tempFolder(t), "haproxy.cfg");
  writeFileSync(file, config({ port, backends, idleTimeout }));
  const proxy = { url: `http://127.0.0.1:${port}`, process: new Process(t, "haproxy", ["-db", "-f", file]) };
  const api = new Api(t, proxy.url);
  await eventually(async () => (await api.get("/healthz")).status === 200);
  return proxy;
}

/**
 * Replicas on one Redis, behind HAProxy. Gives an Api with the admin key that calls through the proxy, and
 * has `replicas`, `redis` and `proxy`. `redis` may be a Redis or Cluster already started, `proxy` holds
 * options for startHaproxy, and the other options go to each replica.
 */
export async function startFleet(t, { size = 3, redis, proxy: proxyOptions, ...options } = {}) {
  redis ??= await startRedis(t);
  const replicas = await Promise.all(
    range(1, size).map(() => startWeir(t, { ...options, store: redis.url })),
  );
  for (const replica of replicas) await eventually(async () => (await replica.get("/readyz")).status === 200);
  const backends = replicas.map((replica) => replica.url);
  const proxy = await startHaproxy(t, backends, proxyOptions);
  return Object.assign(new Api(t, proxy.url, keys.admin), { replicas, redis, proxy });
}

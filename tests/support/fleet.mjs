import { Api } from "./api.mjs";
import { startHaproxy } from "./proxies.mjs";
import { startRedis } from "./redis.mjs";
import { eventually, range } from "./test.mjs";
import { keys, startWeir } from "./weir.mjs";

/** Waits until the replica's /readyz passes, and gives the replica. */
export function untilReady(replica) {
  return eventually(async () => (await replica.get("/readyz")).status === 200 && replica);
}

/** Starts so many replicas on `redis`, named weir1 and so on. The options are startWeir's. */
export function startReplicas(t, redis, size, { settings, ...options } = {}) {
  const start = (n) =>
    startWeir(t, { ...options, settings: { "fleet.name": `weir${n}`, ...settings }, store: redis.url });
  return Promise.all(range(1, size).map((n) => start(n).then(untilReady)));
}

/**
 * Replicas on one Redis, behind HAProxy. Gives an Api with the admin key that calls through the proxy, and
 * has `replicas`, `redis` and `proxy`. `redis` may be a Redis or Cluster already started, `balancer` may be
 * startNginx, `proxy` holds options for the balancer, and the other options go to each replica.
 */
export async function startFleet(t, { size = 3, redis, balancer = startHaproxy, proxy, ...options } = {}) {
  redis ??= await startRedis(t);
  const replicas = await startReplicas(t, redis, size, options);
  const backends = replicas.map((replica) => replica.url);
  proxy = await balancer(t, backends, proxy);
  return Object.assign(new Api(t, proxy.url, keys.admin), { replicas, redis, proxy });
}

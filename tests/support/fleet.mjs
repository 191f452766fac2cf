import { Api } from "./api.mjs";
import { startHaproxy } from "./proxies.mjs";
import { startSharedStore } from "./stores.mjs";
import { eventually, range } from "./test.mjs";
import { keys, startWeir } from "./weir.mjs";

/** Waits until the replica's /readyz passes, and gives the replica. */
export function untilReady(replica) {
  return eventually(async () => (await replica.get("/readyz")).status === 200 && replica);
}

/** Starts so many replicas on `store`, named weir1 and so on. The options are startWeir's. */
export function startReplicas(t, store, size, { settings, ...options } = {}) {
  const start = (n) =>
    startWeir(t, { ...options, settings: { "fleet.name": `weir${n}`, ...settings }, store: store.url });
  return Promise.all(range(1, size).map((n) => start(n).then(untilReady)));
}

/**
 * Replicas on one store, behind HAProxy. Gives an Api with the admin key that calls through the proxy, and
 * has `replicas`, `store` and `proxy`. `store` may be any shared store already started, `balancer` may be
 * startNginx, `proxy` holds options for the balancer, and the other options go to each replica.
 */
export async function startFleet(t, { size = 3, store, balancer = startHaproxy, proxy, ...options } = {}) {
  store ??= await startSharedStore(t);
  const replicas = await startReplicas(t, store, size, options);
  const backends = replicas.map((replica) => replica.url);
  proxy = await balancer(t, backends, proxy);
  return Object.assign(new Api(t, proxy.url, keys.admin), { replicas, store, proxy });
}

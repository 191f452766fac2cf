import { startRedis } from "./redis.mjs";
import { test } from "./test.mjs";
import { startWeir } from "./weir.mjs";

const starters = {
  sqlite: startWeir,
  async redis(t, options) {
    const redis = await startRedis(t, options.redis);
    return Object.assign(await startWeir(t, { ...options, store: redis.url }), { redis });
  },
};

const stores = process.env.WEIR_TEST_STORES?.split(",") ?? Object.keys(starters);

/**
 * onEachStore(name, [options], async (weir, t) => …) runs a test on SQLite and on Redis at once, each with
 * a server of its own. The options are startWeir's, and `timeout`, and `redis` for Redis's directives.
 */
export function onEachStore(name, ...rest) {
  const body = rest.pop();
  const { timeout = 120_000, ...options } = rest[0] ?? {};
  return test(name, { concurrency: true, timeout: Infinity }, (parent) => {
    const runOn = (store) =>
      parent.test(store, { timeout }, async (t) => body(await starters[store](t, options), t));
    return Promise.all(stores.map(runOn));
  });
}

/** An onEachStore whose tests start from these options. Their own `settings` and `types` add to them. */
export function onEachStoreWith(defaults) {
  return (name, ...rest) => {
    const body = rest.pop();
    const own = rest[0] ?? {};
    const settings = { ...defaults.settings, ...own.settings };
    return onEachStore(
      name,
      { ...defaults, ...own, settings, types: { ...defaults.types, ...own.types } },
      body,
    );
  };
}

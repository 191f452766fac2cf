import { startPostgres, startPostgresDatabase } from "./postgres.mjs";
import { durable, startRedis } from "./redis.mjs";
import { test } from "./test.mjs";
import { startWeir } from "./weir.mjs";

const sharedStores = {
  redis: (t, { own }) => startRedis(t, own ? durable : {}),
  postgres: (t, { own }) => (own ? startPostgres(t) : startPostgresDatabase(t)),
};

const stores = process.env.WEIR_TEST_STORES?.split(",") ?? ["sqlite", ...Object.keys(sharedStores)];
const chosen = stores.filter((kind) => kind in sharedStores);
const sharedKinds = chosen.length > 0 ? chosen : ["redis"];

/**
 * An empty store that replicas can share: Redis, unless WEIR_TEST_STORES names PostgreSQL first. It has `url` and
 * `kind`. With `own` it is a server of the test's own, which has `stop`, `start`, `restart`, `freeze` and `thaw`,
 * and loses nothing by them.
 */
export async function startSharedStore(t, { kind = sharedKinds[0], own = false } = {}) {
  return Object.assign(await sharedStores[kind](t, { own }), { kind });
}

/** A test with a subtest for each of `kinds`, all at once. */
function onEach(kinds, name, timeout, body) {
  return test(name, { concurrency: true, timeout: Infinity }, (parent) =>
    Promise.all(kinds.map((kind) => parent.test(kind, { timeout }, (t) => body(kind, t)))),
  );
}

/**
 * onEachStore(name, [options], async (weir, t) => …) runs a test on SQLite, Redis and PostgreSQL at once, each with
 * a server of its own. The options are startWeir's, and `timeout`. `weir.redis` or `weir.postgres` is its store.
 */
export function onEachStore(name, ...rest) {
  const body = rest.pop();
  const { timeout = 120_000, ...options } = rest[0] ?? {};
  return onEach(stores, name, timeout, async (kind, t) => {
    if (kind === "sqlite") return body(await startWeir(t, options), t);
    const store = await startSharedStore(t, { kind });
    return body(Object.assign(await startWeir(t, { ...options, store: store.url }), { [kind]: store }), t);
  });
}

/** onEachSharedStore(name, [{own, timeout}], async (store, t) => …) runs a test on Redis and PostgreSQL at once. */
export function onEachSharedStore(name, ...rest) {
  const body = rest.pop();
  const { timeout = 120_000, own } = rest[0] ?? {};
  return onEach(sharedKinds, name, timeout, async (kind, t) =>
    body(await startSharedStore(t, { kind, own }), t),
  );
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

import {
  assert,
  assertStatus,
  eventually,
  keys,
  log,
  onEachSharedStore,
  onEachStoreWith,
  progress,
  range,
  startWeir,
  typesOf,
} from "../support/index.mjs";
import { assertRefused, firstRefusal, logged, reload } from "./support.mjs";

const onEachStore = onEachStoreWith({ types: { demo: { public: true } } });
const list = (api) => api.get("/v1/jobs");

onEachStore(
  "a user may burst to twice their rate",
  { settings: { "limits.requests_per_user": "4/s" } },
  async (weir) => {
    const alice = await weir.asUser("alice");
    for (const reply of await Promise.all(range(1, 8).map(() => list(alice)))) assertStatus(reply, 200);
    assertRefused(await firstRefusal(() => list(alice)), 429, "limits.requests_per_user");
    assertStatus(await list(await weir.asUser("bob")), 200);
    await eventually(async () => assertStatus(await list(alice), 200));
  },
);

onEachStore(
  "a user over their rate can still be worked for, and resume a stream",
  { settings: { "limits.requests_per_user": "1/m" } },
  async (weir) => {
    const { id, cursor } = await weir.submit("demo");
    const alice = await weir.asUser("alice");
    assertRefused(await list(alice), 429, "limits.requests_per_user");
    const submit = weir.as(keys.app).post("/v1/jobs", { type: "demo", user: "alice" });
    assertRefused(await submit, 429, "limits.requests_per_user");

    await (await weir.as(keys.worker).claim("demo")).report(log("still working"));
    const events = await (await alice.watch(id, { query: { after: cursor } })).end();
    assert.deepEqual(typesOf(events).slice(-2), ["job.log", "system.limited"]);
  },
);

onEachStore(
  "a tenant's users share a rate",
  { settings: { "limits.requests_per_tenant": "1/m" } },
  async (weir) => {
    assertStatus(await list(await weir.asUser("alice", { tenant: "acme" })), 200);
    assertRefused(
      await list(await weir.asUser("bob", { tenant: "acme" })),
      429,
      "limits.requests_per_tenant",
    );
    assertStatus(await list(await weir.asUser("bob", { tenant: "other" })), 200);
  },
);

onEachStore(
  "an address's rate binds tokens and not keys",
  { settings: { "limits.requests_per_ip": "1/m" } },
  async (weir) => {
    assertStatus(await list(await weir.asUser("alice")), 200);
    assertRefused(await list(await weir.asUser("bob")), 429, "limits.requests_per_ip");
    await weir.as(keys.app).submit("demo");
  },
);

onEachStore(
  "each size limit is named, and stores nothing",
  {
    settings: {
      "limits.progress_bytes": 100,
      "limits.event_bytes": 1000,
      "limits.input_bytes": 2000,
      "limits.request_bytes": 10_000,
      "limits.json_depth": 4,
    },
  },
  async (weir) => {
    const attempt = await weir.begin("demo");
    const text = (bytes) => "x".repeat(bytes);
    const submit = (input) => weir.post("/v1/jobs", { type: "demo", user: "alice", input });
    const refusals = [
      [413, "progress_bytes", await attempt.send([log("lost"), progress({ message: text(200) })])],
      [413, "event_bytes", await attempt.send([log("lost"), log(text(1100))])],
      [413, "request_bytes", await attempt.send(range(1, 20).map(() => log(text(900))))],
      [413, "input_bytes", await submit(text(2100))],
      [400, "json_depth", await submit([[[[[1]]]]])],
      [400, "json_depth", await attempt.send([log([[[[[1]]]]])])],
    ];
    for (const [status, limit, reply] of refusals) {
      assertRefused(reply, status, `limits.${limit}`, { waitingHelps: false });
    }
    assert.deepEqual(typesOf(await weir.events(attempt.id)), ["job.queued", "job.started"]);
    assert.equal((await weir.jobs()).length, 1);
  },
);

onEachSharedStore(
  "failed authentication is limited without a word to the store",
  { own: true },
  async (store, t) => {
    const settings = { "limits.auth_failures_per_ip": "5/s", "store.timeout": "60s" };
    const weir = await startWeir(t, { store: store.url, settings });
    const stranger = weir.as("not-a-key");
    // While the store is frozen, a request that touched it would not be answered.
    store.freeze();
    assertStatus(await list(stranger), 401);
    const limited = await eventually(async () => {
      const replies = await Promise.all(range(1, 20).map(() => list(stranger)));
      return replies.find(({ status }) => status !== 401);
    });
    assertRefused(limited, 429, "limits.auth_failures_per_ip");
    store.thaw();
    assertStatus(await list(weir), 200);
  },
);

const tenantLimit = (jobs) => `[tenants.acme.limits]\npending_jobs_per_user = ${jobs}\n`;
const submitFor = (weir, tenant) => weir.post("/v1/jobs", { type: "demo", user: "alice", tenant });

onEachStore("a tenant's own limit binds that tenant alone", { config: tenantLimit(1) }, async (weir) => {
  for (const tenant of ["acme", "other", "other"]) assertStatus(await submitFor(weir, tenant), 201);
  assertRefused(await submitFor(weir, "acme"), 429, "limits.pending_jobs_per_user");
});

const [oldKey, newKey] = ["old", "new"].map((name) => `${name}-app-key-0123456789abcdef0123456789`);
const appKey = (key) => `[auth]\napp_key = "${key}"\n`;

onEachStore(
  "SIGHUP changes limits and keys without dropping a stream, and a bad file changes nothing",
  { config: appKey(oldKey) + tenantLimit(1), settings: { "auth.app_key": undefined } },
  async (weir) => {
    const attempt = await weir.begin("demo");
    const reader = await weir.watch(attempt.id);
    assertStatus(await submitFor(weir.as(oldKey), "acme"), 201);

    await reload(weir, appKey(newKey) + tenantLimit(2));
    assertStatus(await submitFor(weir.as(oldKey), "acme"), 401);
    assertStatus(await submitFor(weir.as(newKey), "acme"), 201);

    const badEndings = ["[limits", '[limits]\nstreams_per_user = "many"', "[limits]\nstream_per_user = 1"];
    for (const [index, ending] of badEndings.entries()) {
      weir.reload(appKey(oldKey) + tenantLimit(9) + ending);
      const complaint = await eventually(
        () => logged(weir, "settings not reloaded; the old ones stay")[index],
      );
      assert.match(complaint.cause, /weir\.toml/);
      assertRefused(await submitFor(weir.as(newKey), "acme"), 429, "limits.pending_jobs_per_user");
    }
    await attempt.complete();
    await reader.event("job.completed");
  },
);

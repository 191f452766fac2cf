// What only the JavaScript SDK's gathered calls have: signals, traces, and a choice of transport.
import { AsyncLocalStorage } from "node:async_hooks";
import { Weir } from "@weir/client";
import {
  assert,
  defer,
  eventually,
  keys,
  range,
  serveHttp,
  startRedisCluster,
  startWeir,
  test,
} from "../support/index.mjs";
import { Proxy } from "./proxy.mjs";

async function setUp(t, { timeoutMs, ...options } = {}) {
  const weir = await startWeir(t, { types: { demo: { public: true } }, ...options });
  const proxy = await Proxy.start(t, weir.url);
  const client = new Weir({ url: proxy.url, key: keys.app, timeoutMs });
  const submit = (input, given) => client.submit("demo", input, { user: `user${input}`, ...given });
  return { weir, proxy, submit, paths: () => proxy.requests.map(({ path }) => path) };
}

test("a lone submit waits for no timer, and those of a token stay apart", async (t) => {
  const { weir, proxy, submit, paths } = await setUp(t);
  const page = new Weir({ url: proxy.url, token: await weir.token("alice") });
  t.mock.timers.enable({ apis: ["setTimeout", "setInterval"] });
  await submit(0);
  await Promise.all([page.submit("demo"), page.submit("demo")]);
  t.mock.timers.reset();
  assert.deepEqual(paths(), ["/v1/jobs", "/v1/jobs", "/v1/jobs"]);
});

test("an aborted submit ends at once, and takes no other with it", async (t) => {
  const { proxy, submit } = await setUp(t);
  const [early, late] = [new AbortController(), new AbortController()];
  const [unsent, sent, kept] = [early.signal, late.signal, undefined].map((signal, input) =>
    submit(input, { signal }),
  );
  proxy.beforeReply = async () => {
    late.abort(new Error("late"));
    await sent.catch(() => {});
  };
  early.abort(new Error("early"));

  await Promise.all([assert.rejects(unsent, /early/), assert.rejects(sent, /late/)]);
  assert.equal((await kept).input, 2);
  assert.deepEqual(
    proxy.requests.map(({ bulk }) => bulk.jobs.map(({ input }) => input)),
    [[1, 2]],
  );
});

test("a request that all its callers have left is closed", async (t) => {
  // Its own timeout must not be what closes it.
  const { proxy, submit } = await setUp(t, { timeoutMs: 600_000 });
  const abort = new AbortController();
  proxy.intercept = () => (abort.abort(), true);
  await Promise.all([0, 1].map((input) => assert.rejects(submit(input, { signal: abort.signal }), /abort/)));
  await eventually(() => !proxy.requests[0].open);
});

test("gathered submits keep their callers' traces", async (t) => {
  const { submit, paths } = await setUp(t);
  const trace = (digit) => `00-${digit.repeat(32)}-${digit.repeat(16)}-01`;
  const [active, registry] = [new AsyncLocalStorage(), Symbol.for("opentelemetry.js.api.1")];
  globalThis[registry] = {
    context: { active: () => active.getStore() },
    propagation: { inject: (span, carrier, setter) => span && setter.set(carrier, "traceparent", span) },
  };
  defer(t, () => delete globalThis[registry]);

  const jobs = await Promise.all([
    active.run(trace("a"), () => submit(0)),
    active.run(trace("b"), () => submit(1)),
    active.run(trace("b"), () => submit(2, { traceparent: trace("c") })),
    submit(3),
  ]);
  assert.deepEqual(
    jobs.map(({ traceparent }) => traceparent ?? null),
    [trace("a"), trace("b"), trace("c"), null],
  );
  assert.deepEqual(paths(), ["/v1/bulk/jobs"]);
});

test("a submit whose part of the store hangs holds up no other", async (t) => {
  const cluster = await startRedisCluster(t);
  const { submit, paths } = await setUp(t, { store: cluster.url });
  await submit(0);
  cluster.nodes[2].freeze();
  let answered = 0;
  const submits = range(1, 40).map((input) => submit(input).finally(() => answered++));
  await Promise.any(submits);
  assert.ok(answered < 40);

  cluster.nodes[2].thaw();
  assert.deepEqual(
    (await Promise.all(submits)).map(({ input }) => input),
    range(1, 40),
  );
  assert.deepEqual(paths(), ["/v1/jobs", "/v1/bulk/jobs"]);
});

test("submits follow a redirect, and go through a fetch that is given", async (t) => {
  const { proxy } = await setUp(t);
  const moved = await serveHttp(t, ({ url }, response) => {
    const location = url.replace("/old", "");
    if (url !== location) return response.writeHead(308, { location }).end();
    response.end('{"id":"moved"}');
  });
  const redirected = new Weir({ url: `${moved}/old`, key: keys.app });
  assert.equal((await redirected.submit("demo")).id, "moved");

  const own = t.mock.fn(fetch);
  const client = new Weir({ url: proxy.url, key: keys.app, fetch: own });
  const jobs = await Promise.all([0, 1].map((input) => client.submit("demo", input, { user: "alice" })));
  assert.deepEqual([jobs.map(({ input }) => input), own.mock.callCount()], [[0, 1], 1]);
});

import { startBrowser } from "../support/browser.mjs";
import {
  assert,
  eventually,
  partial,
  progress,
  question,
  range,
  startWeir,
  test,
} from "../support/index.mjs";
import { servePage } from "./pages.mjs";
import { Proxy } from "./proxy.mjs";

const slow = { timeout: 300_000 };

async function setUp(t, program, settings) {
  const origin = await servePage(t, program);
  const weir = await startWeir(t, {
    types: { demo: { public: true, lease_ms: 600_000 } },
    settings: { "cors.origins": origin, "limits.running_jobs_per_user": "off", ...settings },
  });
  const proxy = await Proxy.start(t, weir.url);
  const browser = await startBrowser(t);
  const token = await weir.token("alice");
  const openTab = async (options) => {
    const tab = await browser.newPage();
    await tab.goto(
      `${origin}/?${new URLSearchParams({ options: JSON.stringify({ url: proxy.url, token, ...options }) })}`,
    );
    return tab;
  };
  return { weir, proxy, browser, openTab };
}

/** Waits until every job in every tab has this in its view. */
function allShow(tabs, pick, expected) {
  const check = async () => {
    for (const tab of tabs) {
      for (const view of await tab.evaluate(() => window.views)) assert.deepEqual(pick(view), expected);
    }
    return true;
  };
  // Less than the minute after which a watch looks by itself, which would hide a stream that brings nothing.
  return eventually(check, { timeout: 50_000, interval: 250 });
}

async function deliver(attempts, tabs, newest) {
  for (const attempt of attempts) await attempt.report(partial(newest));
  await allShow(tabs, (view) => view.partials, range(1, newest));
}

async function finish(attempts, tabs, newest) {
  for (const attempt of attempts) await attempt.complete("done");
  await allShow(tabs, ({ result, partials }) => [result, partials], ["done", range(1, newest)]);
}

const beginJobs = (weir, count) => Promise.all(range(1, count).map(() => weir.begin("demo")));
const idsOf = (attempts) => attempts.map(({ id }) => id);
const openStreams = (proxy) => proxy.streams.filter(({ open }) => open);

test(
  "seven tabs of ten jobs each share one stream, which outlives the tab that opened it",
  slow,
  async (t) => {
    const { weir, proxy, openTab } = await setUp(t, "jobs-page.mjs", { "limits.streams_per_user": "off" });
    const attempts = await beginJobs(weir, 10);
    const tabs = [];
    while (tabs.length < 7) tabs.push(await openTab({ jobs: idsOf(attempts) }));
    await allShow(tabs, (view) => view.link.state, "live");
    await deliver(attempts, tabs, 1);
    await eventually(() => openStreams(proxy).length === 1);

    await tabs.shift().close();
    await deliver(attempts, tabs, 2);
    await eventually(() => openStreams(proxy).length === 1);
    await finish(attempts, tabs, 2);
  },
);

test("where tabs cannot share, those past the user's three streams poll", slow, async (t) => {
  const { weir, proxy, browser, openTab } = await setUp(t, "jobs-page.mjs");
  await browser.addInitScript(() => delete Navigator.prototype.locks); // As on a page served over plain HTTP.
  const attempts = await beginJobs(weir, 10);
  const tabs = [];
  while (tabs.length < 7) tabs.push(await openTab({ jobs: idsOf(attempts) }));
  await deliver(attempts, tabs, 1);

  await allShow(tabs.slice(-1), (view) => view.link, { state: "polling", reason: "limited" });
  await eventually(() => openStreams(proxy).length === 3);
  await finish(attempts, tabs, 1);
});

test("a tab that is slow to join gets what was published before it listened", slow, async (t) => {
  const { weir, browser, openTab } = await setUp(t, "jobs-page.mjs");
  const attempts = await beginJobs(weir, 1);
  const first = await openTab({ jobs: idsOf(attempts) });
  await allShow([first], (view) => view.link.state, "live");

  // The SDK probes for Web Locks before it listens to other tabs.
  await browser.addInitScript(() => {
    LockManager.prototype.query = () => new Promise((resolve) => (window.finishProbe = resolve));
  });
  const second = await openTab({ jobs: idsOf(attempts) });
  await allShow([second], (view) => view.status, "running");
  await deliver(attempts, [first], 1);
  await second.evaluate(() => window.finishProbe());
  await allShow([second], (view) => view.partials, [1]);
});

test("when the tab that holds the stream is suspended, another takes it over", slow, async (t) => {
  const { weir, browser, openTab } = await setUp(t, "jobs-page.mjs");
  const attempts = await beginJobs(weir, 1);
  const first = await openTab({ jobs: idsOf(attempts) });
  await allShow([first], (view) => view.link.state, "live");
  const second = await openTab({ jobs: idsOf(attempts) });
  await deliver(attempts, [first, second], 1);

  const debug = await browser.newCDPSession(first);
  await debug.send("Debugger.enable");
  await debug.send("Debugger.pause");
  await deliver(attempts, [second], 2);
  await debug.send("Debugger.disable");
  await deliver(attempts, [first, second], 3);
  await finish(attempts, [first, second], 3);
});

test("a browser behind a proxy that holds the body polls", slow, async (t) => {
  const { weir, proxy, openTab } = await setUp(t, "jobs-page.mjs");
  proxy.buffering = true;
  const attempts = await beginJobs(weir, 2);
  const tabs = [await openTab({ jobs: idsOf(attempts), readyTimeoutMs: 1000 })];
  await deliver(attempts, tabs, 1);
  await allShow(tabs, (view) => view.link, { state: "polling", reason: "silent" });
  await deliver(attempts, tabs, 2);
  await finish(attempts, tabs, 2);
});

test("useJob submits, renders, answers, picks its job up after a reload, and cancels", slow, async (t) => {
  const { weir, openTab } = await setUp(t, "react-page.mjs");
  const tab = await openTab();
  const shows = (text) => tab.getByText(text, { exact: true }).waitFor();
  const click = (name) => tab.getByRole("button", { name }).click();
  await click("Start");
  const attempt = await weir.claim("demo");
  await attempt.report(progress({ percent: 40 }), partial("a"));
  await shows("running 40 a");

  await tab.reload();
  await attempt.report(partial("b"), question({ key: "wrap", message: "Wrap it?" }));
  await shows("running 40 a b");
  await click("Wrap it?");
  await eventually(async () => (await attempt.report()).answers?.wrap === "yes");
  await attempt.complete("wrapped");
  await shows("completed 40 a b wrapped");

  await click("Start");
  await shows("pending");
  await click("Cancel");
  await shows("canceled");
  await click("Reset");
  await shows("none");
  assert.equal(await tab.evaluate(() => sessionStorage.length), 0);
});

// The GiftGenius widget as its tool's MCP Apps view, in a sandboxed frame with the policy that it asks for.
import {
  built,
  click,
  definition,
  apologizes,
  isLive,
  jobType,
  pacedSearch,
  photograph,
  recipients,
  showsExactly,
  survivesEverything,
} from "./sdk/giftgenius.mjs";
import { servePage } from "./sdk/pages.mjs";
import { Proxy } from "./sdk/proxy.mjs";
import { startBrowser } from "./support/browser.mjs";
import { assert, assertHas, keys, run, startFleet, startWeir, test } from "./support/index.mjs";

const slow = { timeout: 400_000 };

async function startHost(t, { start = startWeir, settings, allowConnections = true, ...options } = {}) {
  const origin = await servePage(t, "host-page.mjs");
  const proxy = await Proxy.start(t);
  const weir = await start(t, {
    ...options,
    settings: { "cors.origins": origin, "net.public_url": proxy.url, ...settings },
  });
  proxy.target = weir.url;
  await weir.declare(jobType, definition);
  const env = { WEIR_URL: weir.url, WEIR_KEY: keys.worker };
  assertHas(await run(t, process.execPath, [built("add-view.mjs")], { env }), { code: 0 });

  const page = await (await startBrowser(t, { viewport: { width: 760, height: 700 } })).newPage();
  const calls = [];
  await page.exposeFunction("noteCall", (name) => calls.push(name));
  const given = {
    url: `${weir.url}/mcp`,
    token: await weir.token("alice", { ttl_ms: 3_600_000 }),
    name: jobType,
    input: { recipients },
    allowConnections,
  };
  const callTool = () => page.goto(`${origin}/?${new URLSearchParams({ options: JSON.stringify(given) })}`);
  return { weir, proxy, page, view: page.frameLocator("iframe"), calls, callTool };
}

const heading = (view, name) => view.getByRole("heading", { name }).waitFor();

test(
  "in a host, a search shows each gift once, through a killed replica, an overload, a network drop, an expired token and a reload",
  slow,
  async (t) => {
    const {
      weir: fleet,
      proxy,
      page,
      view,
      callTool,
    } = await startHost(t, { start: startFleet, size: 2, settings: { "auth.token_ttl": "4s" } });
    await callTool();
    const search = await pacedSearch(t, await fleet.claim(jobType));
    const tokensIssued = () => new Set(proxy.requests.map(({ query }) => query.get("token"))).size;

    await survivesEverything({
      page,
      view,
      search,
      fleet,
      proxy,
      tokensIssued,
      reload: () => page.reload(),
      label: "host",
    });
    assert.equal(await view.locator("html").getAttribute("data-theme"), "dark");
  },
);

test("the view cancels, and starts again, through the host", slow, async (t) => {
  const { weir, proxy, view, calls, callTool } = await startHost(t);
  await callTool();
  const first = await weir.claim(jobType);
  await isLive(view);
  await click(view, "Cancel");
  await heading(view, "Search canceled");
  assertHas(await weir.job(first.id), { status: "canceled" });

  await click(view, "New search");
  await click(view, "Find gifts");
  const second = await weir.claim(jobType);
  assert.deepEqual(second.job.input, { recipients });
  const search = await pacedSearch(t, second);
  await search.finish();
  await showsExactly(view, search.matches);

  assert.deepEqual(
    calls.filter((name) => name !== "weir_wait"),
    ["weir_cancel", jobType],
  );
  assert.deepEqual(
    proxy.requests.filter(({ method }) => method !== "GET"),
    [],
  );
});

test("the view shows the hint when a search is already running", slow, async (t) => {
  const { weir, view, callTool } = await startHost(t);
  const { id } = await weir.submit(jobType, { input: { recipients } });
  await callTool();
  await view.getByRole("alert").getByText(id).waitFor();
});

test("the view shows the link when its search was deferred", slow, async (t) => {
  const { weir, view, callTool } = await startHost(t, { settings: { "limits.pending_jobs": 1 } });
  await weir.submit(jobType, { user: "bob", input: { recipients } });
  await callTool();
  const link = await view.getByRole("link", { name: "this link" }).getAttribute("href");
  assertHas(await (await fetch(link)).json(), { status: "pending" });
});

test(
  "where the host allows the view no connections, the result still comes, through the host",
  slow,
  async (t) => {
    const { weir, proxy, page, view, callTool } = await startHost(t, { allowConnections: false });
    await callTool();
    const search = await pacedSearch(t, await weir.claim(jobType));
    await apologizes(view);
    await photograph(page, "host-blocked");
    await search.finish();

    await showsExactly(view, search.matches);
    assert.deepEqual(proxy.requests, []);
  },
);

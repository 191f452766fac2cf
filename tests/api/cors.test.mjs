import { startBrowser } from "../support/browser.mjs";
import { assert, assertHas, assertStatus, serveHttp, startWeir, test } from "../support/index.mjs";

const servePage = (t) =>
  serveHttp(t, (_, response) => response.setHeader("content-type", "text/html").end("<p>Gifts"));

test("in a browser, a listed page can submit, follow and read errors, and another page cannot call", async (t) => {
  const [listed, unlisted] = [await servePage(t), await servePage(t)];
  const weir = await startWeir(t, {
    types: { demo: { public: true } },
    settings: { "cors.origins": listed },
  });
  const page = await (await startBrowser(t)).newPage();
  const submit = (token) =>
    page.evaluate(
      async ({ url, token }) => {
        const headers = {
          authorization: `Bearer ${token}`,
          "content-type": "application/json",
          "idempotency-key": "k",
        };
        return (await fetch(`${url}/v1/jobs`, { method: "POST", headers, body: '{"type":"demo"}' })).json();
      },
      { url: weir.url, token },
    );
  const token = await weir.token("alice");

  await page.goto(unlisted);
  await assert.rejects(submit(token), /Failed to fetch/);
  assert.deepEqual(await weir.jobs(), []);

  await page.goto(listed);
  assertHas(await submit("wrong"), { code: "unauthorized" });
  const { id } = await submit(token);
  await (await weir.claim("demo")).complete("a scarf");
  const result = await page.evaluate(
    (url) =>
      new Promise((resolve, reject) => {
        const source = new EventSource(url);
        source.addEventListener("job.completed", ({ data }) => resolve(JSON.parse(data).data));
        source.onerror = () => reject(new Error("the stream failed"));
      }),
    `${weir.url}/v1/jobs/${id}/events?token=${token}`,
  );
  assert.equal(result, "a scarf");
});

test("only a listed origin is echoed, and caches are told that it matters", async (t) => {
  const origin = "https://shop.test";
  const weir = await startWeir(t, { settings: { "cors.origins": origin } });
  const { headers } = await weir.get("/v1/jobs", {}, { origin });
  assertHas(headers, { "access-control-allow-origin": origin });
  assert.match(headers.vary, /origin/i);
  assert.match(headers["access-control-expose-headers"], /retry-after/i);
  for (const other of ["https://shop.test.evil.test", "http://shop.test", "null"]) {
    assertHas((await weir.get("/v1/jobs", {}, { origin: other })).headers, {
      "access-control-allow-origin": undefined,
    });
  }

  const asking = {
    origin,
    "access-control-request-method": "GET",
    "access-control-request-headers": "last-event-id",
  };
  const preflight = await weir.as().request("OPTIONS", "/v1/users/me/events", { headers: asking });
  assertStatus(preflight, 204);
  assert.match(preflight.headers["access-control-allow-headers"], /last-event-id/i);
});

import { discoverOAuthProtectedResourceMetadata } from "@modelcontextprotocol/sdk/client/auth.js";
import { assert, assertHas, keys, serveHttp, signingKey, startWeir, test } from "../support/index.mjs";
import { grantOf, RawClient } from "./support.mjs";

const types = {
  demo: { public: true, reply: "at_once" },
  guarded: { public: true, reply: "at_once", scope: "paint" },
  internal: { reply: "at_once" },
};
const issued = { sub: "alice", iss: "https://issuer.test", aud: "https://weir.test/mcp" };
const listAs = (api, headers) => new RawClient(api).request("tools/list", {}, headers);
const toolsOf = async (api) => (await listAs(api)).body.result.tools.map(({ name }) => name);

async function startWithIssuer(t) {
  const key = signingKey("ES256");
  const jwks = await serveHttp(t, (_, response) => response.end(JSON.stringify({ keys: [key.jwk] })));
  const trust = { "auth.jwks": jwks, "auth.issuer": issued.iss, "auth.audience": issued.aud };
  const weir = await startWeir(t, { types, settings: { ...trust, "mcp.scopes": "jobs" } });
  return { weir, signedIn: (claims) => weir.as(key.sign({ ...issued, ...claims })) };
}

test("a caller without a good token is sent to the issuer", async (t) => {
  const { weir, signedIn } = await startWithIssuer(t);
  const pointer = `scope="jobs", resource_metadata="${weir.url}/.well-known/oauth-protected-resource/mcp"`;
  const challengeOf = ({ status, headers }) => [status, headers["www-authenticate"]];
  assert.deepEqual(challengeOf(await listAs(weir.as())), [401, `Bearer realm="weir", ${pointer}`]);
  assert.deepEqual(challengeOf(await listAs(signedIn({ aud: "https://other.test" }))), [
    401,
    `Bearer realm="weir", error="invalid_token", ${pointer}`,
  ]);
  assertHas(await discoverOAuthProtectedResourceMetadata(`${weir.url}/mcp`), {
    resource: `${weir.url}/mcp`,
    authorization_servers: [issued.iss],
    scopes_supported: ["jobs"],
  });
  const inQuery = await weir.as().get("/mcp", { token: signedIn().credential });
  assert.equal(inQuery.status, 401);
  assert.equal((await listAs(signedIn())).status, 200);
});

test("a tool that needs a scope says which, and is listed to those who have it", async (t) => {
  const { signedIn } = await startWithIssuer(t);
  const [plain, painter] = [signedIn({ scope: "jobs" }), signedIn({ scope: "jobs paint" })];
  assert.ok(!(await toolsOf(plain)).includes("guarded") && (await toolsOf(painter)).includes("guarded"));
  const refusal = await new RawClient(plain).request("tools/call", { name: "guarded" });
  assert.equal(refusal.status, 403);
  assert.match(
    refusal.headers["www-authenticate"],
    /error="insufficient_scope", scope="jobs paint", resource_m/,
  );
  assert.equal(grantOf(await new RawClient(painter).call("guarded")).status, "pending");
});

test("the app key is offered every type, and the worker's and monitor's keys nothing", async (t) => {
  const weir = await startWeir(t, { types });
  assert.ok((await toolsOf(weir.as(keys.app))).includes("internal"));
  for (const key of [keys.worker, keys.monitor]) assert.equal((await listAs(weir.as(key))).status, 403);
  assert.equal((await weir.get("/.well-known/oauth-protected-resource")).status, 404);
});

test("the anonymous user gets public tools on /mcp, and nothing elsewhere", async (t) => {
  const weir = await startWeir(t, { types, settings: { "mcp.anonymous_user": "guest" } });
  const guest = new RawClient(weir.as());
  assert.equal((await weir.job(grantOf(await guest.call("demo")).id)).user, "guest");
  assert.equal((await guest.request("tools/call", { name: "internal" })).body.error.code, -32602);
  assert.equal((await guest.request("tools/call", { name: "guarded" })).status, 401);
  assert.equal((await listAs(weir.as("a wrong token"))).status, 401);
  assert.equal((await weir.as().get("/v1/jobs")).status, 401);
});

test("a page or a host name that the operator did not list is refused", async (t) => {
  const settings = { "cors.origins": "https://app.test", "mcp.allowed_hosts": "weir.test" };
  const weir = await startWeir(t, { settings });
  const cases = [
    [{ origin: "https://app.test" }, 200],
    [{ origin: weir.url }, 200],
    [{ host: "WEIR.test:443" }, 200],
    [{ origin: "https://other.test" }, 403],
    [{ origin: "null" }, 403],
    [{ host: "rebound.test" }, 403],
    [{ host: "rebound.test", origin: "http://rebound.test" }, 403],
  ];
  for (const [headers, status] of cases)
    assert.equal((await listAs(weir, headers)).status, status, JSON.stringify(headers));
});

test("a session serves only the user who opened it, and only until it is ended", async (t) => {
  const weir = await startWeir(t, { types });
  const alice = await RawClient.session(await weir.asUser("alice"));
  const id = alice.headers["mcp-session-id"];
  assert.equal((await alice.through(await weir.asUser("bob")).request("ping")).status, 404);
  assert.equal((await alice.request("ping", {}, { "mcp-session-id": `x${id}` })).status, 404);
  await alice.result("ping");
  assert.equal((await alice.send("DELETE")).status, 204);
  assert.equal((await alice.request("ping")).status, 404);
});

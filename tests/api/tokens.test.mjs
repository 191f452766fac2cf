import {
  assert,
  assertHas,
  assertStatus,
  claimsOf,
  eventually,
  hs256,
  inSeconds,
  keys,
  onEachStore,
  serveHttp,
  signingKey,
  startWeir,
  test,
  tokenSecret,
  typesOf,
} from "../support/index.mjs";

const types = { demo: { public: true } };
const submitAs = (weir, token) => weir.as(token).post("/v1/jobs", { type: "demo" });

async function assertRefused(weir, tokens) {
  for (const [fault, token] of Object.entries(tokens))
    assert.equal((await submitAs(weir, token)).status, 401, fault);
}

test("a minted token is a plain HS256 JWT, and a back end can sign its own", async (t) => {
  const weir = await startWeir(t, { types });
  const minted = claimsOf(
    await weir.as(keys.app).token("alice", { tenant: "acme", session: "s1", ttl_ms: 600_000 }),
  );
  assertHas(minted, { sub: "alice", tenant: "acme", sid: "s1" });
  assert.ok(Math.abs(minted.exp - inSeconds(600)) < 60);
  const reply = await submitAs(weir, hs256(tokenSecret, { sub: "bob", tenant: "acme", sid: "s2" }));
  assertHas(assertStatus(reply, 201), { user: "bob", tenant: "acme", session: "s2" });
});

test("a token that is expired, unsigned, altered or incomplete is a 401", async (t) => {
  const weir = await startWeir(t, { types });
  const [header, , signature] = hs256(tokenSecret, { sub: "alice" }).split(".");
  await assertRefused(weir, {
    expired: hs256(tokenSecret, { sub: "alice", exp: inSeconds(-6) }),
    "not yet valid": hs256(tokenSecret, { sub: "alice", nbf: inSeconds(600) }),
    "no exp": hs256(tokenSecret, { sub: "alice", exp: undefined }),
    "no sub": hs256(tokenSecret, {}),
    "another secret": hs256("another secret", { sub: "alice" }),
    unsigned: hs256(tokenSecret, { sub: "alice" }, { alg: "none" }).replace(/[^.]*$/, ""),
    altered: [header, hs256(tokenSecret, { sub: "bob" }).split(".")[1], signature].join("."),
    garbled: "a.b.c",
  });
});

test("the query may carry a user token on a GET, never a key, and it is not logged", async (t) => {
  const weir = await startWeir(t, { types, settings: { "log.level": "debug" } });
  const [token, anonymous] = [await weir.token("alice"), weir.as()];
  assertStatus(await anonymous.get("/v1/jobs", { token }), 200);
  assertStatus(await anonymous.get("/v1/jobs/none", { token }), 404);
  assertStatus(await anonymous.get("/v1/jobs", { token: keys.admin }), 401);
  assertStatus(await anonymous.post(`/v1/jobs?token=${token}`, { type: "demo" }), 401);
  const { stderr } = await weir.stop();
  for (const secret of [token.split(".")[2], keys.admin, tokenSecret]) assert.ok(!stderr.includes(secret));
});

onEachStore("a stream ends when its token expires, and resumes under a new one", { types }, async (weir) => {
  const attempt = await weir.begin("demo");
  const exp = inSeconds(-1); // Good for some seconds more, by the leeway.
  const first = await weir.as(hs256(tokenSecret, { sub: "alice", exp })).watch(attempt.id);
  assert.equal((await first.end()).at(-1).type, "system.token_expired");
  assert.ok(Date.now() >= (exp + 5) * 1000 - 100);
  await attempt.complete();
  const second = await (await weir.asUser("alice")).watch(attempt.id, { query: { after: first.cursor } });
  assert.deepEqual(typesOf(await second.end()), ["system.ready", "job.completed"]);
});

const issued = { sub: "alice", iss: "https://issuer.test", aud: "weir" };

/** A Weir that trusts an issuer whose JWKS holds whatever is in `signingKeys` at the time. */
async function startWithIssuer(t, signingKeys, settings) {
  const issuer = { fetches: 0 };
  const url = await serveHttp(t, (_, response) => {
    issuer.fetches++;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ keys: signingKeys.map((key) => key.jwk) }));
  });
  const trust = { "auth.jwks": `${url}/jwks.json`, "auth.issuer": issued.iss, "auth.audience": issued.aud };
  return { issuer, weir: await startWeir(t, { types, settings: { ...trust, ...settings } }) };
}

test("RS256 and ES256 tokens pass if the JWKS has their key and the issuer and audience fit", async (t) => {
  const [rsa, ec] = [signingKey("RS256"), signingKey("ES256")];
  const { weir, issuer } = await startWithIssuer(t, [rsa, ec]);
  for (const token of [
    rsa.sign(issued),
    ec.sign({ ...issued, aud: ["other", "weir"] }),
    await weir.token("alice"),
  ]) {
    assertHas(assertStatus(await submitAs(weir, token), 201), { user: "alice" });
  }
  assert.equal(issuer.fetches, 1);
  await assertRefused(weir, {
    "another issuer": rsa.sign({ ...issued, iss: "https://other.test" }),
    "another audience": rsa.sign({ ...issued, aud: "other" }),
    "no audience": ec.sign({ ...issued, aud: undefined }),
    "an unknown key": signingKey("ES256").sign(issued),
    "another key under a known kid": signingKey("ES256").sign(issued, { kid: ec.jwk.kid }),
    "the public key as an HMAC secret": hs256(JSON.stringify(rsa.jwk), issued, { kid: rsa.jwk.kid }),
  });
});

test("a key that the issuer adds is picked up without a restart", async (t) => {
  const signingKeys = [signingKey("ES256")];
  const { weir } = await startWithIssuer(t, signingKeys);
  assertStatus(await submitAs(weir, signingKeys[0].sign(issued)), 201);
  signingKeys.push(signingKey("ES256"));
  await eventually(async () => (await submitAs(weir, signingKeys[1].sign(issued))).status === 201, {
    timeout: 90_000,
    interval: 500,
  });
});

test("the user and tenant may come from claims of other names", async (t) => {
  const key = signingKey("ES256");
  const { weir } = await startWithIssuer(t, [key], {
    "auth.user_claim": "email",
    "auth.tenant_claim": "org",
  });
  for (const token of [
    key.sign({ ...issued, email: "ann@acme.test", org: "acme" }),
    await weir.token("ann@acme.test", { tenant: "acme" }),
  ]) {
    assertHas(assertStatus(await submitAs(weir, token), 201), { user: "ann@acme.test", tenant: "acme" });
  }
});

// Connecting, and making the schema.
import { chmodSync, chownSync, statSync } from "node:fs";
import { join } from "node:path";
import {
  assert,
  assertProblem,
  eventually,
  freePort,
  postgresRole,
  run,
  startPostgres,
  startPostgresDatabase,
  startReplicas,
  startWeir,
  test,
  untilReady,
} from "../support/index.mjs";
import { post, refusal, types } from "./support.mjs";

test("replicas that start at once make one schema, with no extension", async (t) => {
  const database = await startPostgresDatabase(t);
  const [first, , third] = await startReplicas(t, database, 3, { types });
  assert.equal((await third.job((await first.submit("demo")).id)).status, "pending");
  assert.equal(await database.sql("SELECT extname FROM pg_extension"), "plpgsql");
});

test("fleets with different schemas share nothing, and a schema that is given needs no right to create one", async (t) => {
  const database = await startPostgresDatabase(t);
  const one = await startWeir(t, { store: database.url, types });
  await database.sql(
    `CREATE SCHEMA "user" AUTHORIZATION weir; REVOKE CREATE ON DATABASE ${database.name} FROM weir`,
  );
  const other = await startWeir(t, { store: database.url, settings: { "store.schema": "user" } });
  assertProblem(await other.get(`/v1/jobs/${(await one.submit("demo")).id}`), 404, "not_found");
  assert.match(
    await refusal(t, { store: database.url, settings: { "store.schema": "third" } }),
    /permission denied/,
  );
});

test("what only an operator can mend stops the start with its cause, and never shows the password", async (t) => {
  const { url, sql } = await startPostgresDatabase(t);
  await sql("CREATE SCHEMA shop AUTHORIZATION weir; CREATE TABLE shop.jobs ()");
  const withPassword = (password) => url.replace(postgresRole.password, password);
  const cases = [
    [withPassword("hunter2"), /password authentication failed/],
    [`${withPassword("")}?password=hunter2`, /password authentication failed/],
    [`${url}_missing`, /does not exist/],
    [`${url}?sslmode=require`, /does not support SSL/],
    [`${url}?sslmode=strict`, /invalid sslmode/],
    [`${url}?colour=red`, /invalid URI query parameter/],
    [withPassword("%zzhunter2"), /percent-encoded/],
    [withPassword("a@hunter2"), /write @ as %40/],
    [withPassword("hunter2/a"), /write @ as %40/],
    [withPassword("hunter2").replace("@", "@["), /not a PostgreSQL URL/],
    [url, /holds tables that are not Weir's/, { "store.schema": "shop" }],
    [url, /`store.schema` must be/, { "store.schema": 'a";b' }],
    [url, /sslrootcert/, { "store.ca_file": "/etc/ssl/ca.pem" }],
  ];
  for (const [store, cause, settings] of cases) {
    const printed = await refusal(t, { store, settings });
    assert.match(printed, cause);
    assert.doesNotMatch(printed, new RegExp(`hunter2|${postgresRole.password}`));
  }
});

test("data in a newer format stops a running replica's writes, and the next start", async (t) => {
  const { url, sql } = await startPostgresDatabase(t);
  const weir = await startWeir(t, { store: url, types });
  await sql("UPDATE weir.format SET version = 2");
  assertProblem(await post(weir), 503, "store_unavailable", /format 2.*format 1/);
  assert.match(await refusal(t, { store: url }), /format 2.*format 1/);
});

test("Weir waits for a server that is not there yet, and passes over a host that is down", async (t) => {
  const postgres = await startPostgres(t);
  await postgres.stop();
  const store = postgres.url
    .replace("postgres:", "postgresql:")
    .replace("@", `@127.0.0.1:${await freePort()},`);
  const weir = await startWeir(t, { store });
  assert.equal((await weir.get("/readyz")).status, 503);
  await postgres.start();
  await untilReady(weir);
  assert.ok(!weir.logs.includes(postgresRole.password));
  assert.ok(!(await weir.get("/v1/settings")).text.includes(postgresRole.password));
});

test("sslmode=verify-full encrypts every connection, and refuses a certificate that it cannot trust", async (t) => {
  const postgres = await startPostgres(t);
  const make = async (name) => {
    const [cert, key] = ["crt", "key"].map((suffix) => join(postgres.data, `${name}.${suffix}`));
    const request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=db -addext subjectAltName=IP:127.0.0.1";
    await run(t, "openssl", [...request.split(" "), "-out", cert, "-keyout", key]);
    const { uid, gid } = statSync(postgres.data);
    chownSync(key, uid, gid);
    chmodSync(key, 0o600);
    return `${postgres.url}?sslmode=verify-full&sslrootcert=${cert}`;
  };
  const [trusting, distrusting] = [await make("server"), await make("other")];
  await postgres.configure({ ssl: "on" });
  await eventually(async () => (await postgres.sql("SHOW ssl")) === "on");

  const weir = await startWeir(t, { store: trusting, types });
  const input = "x".repeat(3 << 20);
  assert.equal((await weir.job((await weir.submit("demo", { input })).id)).input, input);
  const sessions =
    "SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'weir'";
  assert.equal(await postgres.sql(sessions), "t");
  assert.match(await refusal(t, { store: distrusting }), /certificate verify failed/);
});

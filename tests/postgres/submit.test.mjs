// weir.submit, in an application's own transaction.
import {
  assert,
  assertHas,
  assertProblem,
  eventually,
  range,
  sleep,
  startPostgres,
  startPostgresDatabase,
  startReplicas,
  startWeir,
  test,
  typesOf,
} from "../support/index.mjs";
import { connect, submitSql, types } from "./support.mjs";

async function start(t, options) {
  const database = await startPostgresDatabase(t);
  const weir = await startWeir(t, { store: database.url, types, ...options });
  return { database, weir, app: connect(t, database.url) };
}

const mail = { type: "demo", user: "ann" };

test("the job exists from the moment of the commit, and never after a rollback", async (t) => {
  // With so slow a look, only the request itself can have made the job.
  const { weir, app } = await start(t, { settings: { "store.poll_interval": "1h" } });
  const dropped = await app(`BEGIN; ${submitSql(mail)}; ROLLBACK`);
  const id = await app(`BEGIN; ${submitSql({ ...mail, ref: "order-7" })}`);
  assertProblem(await weir.get(`/v1/jobs/${id}`), 404, "not_found");
  await app("COMMIT");

  const replies = await Promise.all(range(1, 8).map(() => weir.job(id)));
  for (const job of replies) assertHas(job, { id, status: "pending", user: "ann", ref: "order-7" });
  assert.deepEqual(typesOf(await weir.events(id)), ["job.queued"]);
  assert.match(dropped, /^job_\w{22}$/);
  assertProblem(await weir.get(`/v1/jobs/${dropped}`), 404, "not_found");
});

test("a worker gets the job unasked, with its input byte for byte", async (t) => {
  const { weir, app } = await start(t);
  const input = String.raw`{"z":1.10,"a":123456789012345678901234567890,"nul":"\u0000","path":"\\u0000","é":"😀"}`;
  const id = await app(submitSql(`\uFEFF{"input":${input},\r\n"type":"demo","user":"ann"}`));
  const { text } = await weir.post("/v1/claims", { types: ["demo"], wait_ms: 20_000 });
  assert.ok(text.includes(`"id":"${id}"`) && text.includes(`"input":${input}`), text);
});

test("the id names the right partition for any user and tenant", async (t) => {
  const { weir, app } = await start(t);
  const owners = [
    ...range(1, 20).map((n) => `"user":"user${n}"`),
    ...range(1, 10).map((n) => `"tenant":"tenant${n}","user":"ann"`),
    String.raw`"user":"Zo\u00eb \ud83d\ude00"`,
    String.raw`"user":"Zoë \"😀\" \\u0000","tenant":""`,
    `"user":"${"x".repeat(256)}","tenant":null`,
  ];
  const ids = await app(owners.map((owner) => submitSql(`{"type":"demo",${owner}}`)).join(";"));
  for (const [index, id] of ids.split("\n").entries()) {
    const { user } = JSON.parse(`{${owners[index]}}`);
    assertHas(await weir.job(id), { status: "pending", user });
    assert.equal(
      id.slice(0, 6),
      (await weir.submit("demo", JSON.parse(`{${owners[index]}}`))).id.slice(0, 6),
    );
  }
});

test("one that the rules refuse becomes a failed job that says why", async (t) => {
  const { weir, app } = await start(t, {
    types: { ...types, strict: { input_schema: { type: "string" } }, single: { max_active_per_user: 1 } },
    settings: { "limits.input_bytes": "1KiB", "limits.request_bytes": "64KiB" },
  });
  await weir.submit("single", { user: "ann" });
  const first = await weir.submit("demo", { ...mail, unique_key: "u", idempotency_key: "k" });
  const cases = [
    [{ ...mail, type: "mial" }, "unknown_type", /mial/, { type: "mial", user: "ann" }],
    [{ ...mail, type: "strict", input: 7 }, "invalid_input", /strict/, { input: 7 }],
    [{ ...mail, type: "single" }, "limit_reached", /limit of 1/],
    [{ ...mail, input: "x".repeat(2000) }, "too_large", /`input`/, { user: "ann", input: null }],
    [{ ...mail, input: "x".repeat(70_000) }, "too_large", /the body/],
    [{ ...mail, colour: "red" }, "invalid_request", /colour/],
    [{ ...mail, claim: true }, "invalid_request", /claim/],
    [{ ...mail, unique_key: "u" }, "duplicate", new RegExp(`${first.id} .* \`unique_key\``)],
    [{ ...mail, unique_key: "u", idempotency_key: "k" }, "duplicate", /`idempotency_key`/],
    [{ ...mail, idempotency_key: "k" }, "idempotency_mismatch", /another body/],
    [{ ...mail, files: { "a.txt": "file_none" } }, /no_file_store|unknown_upload/, /file/],
    [{ type: "demo" }, "invalid_request", /`user` is missing/, { type: "demo" }],
    [{ ...mail, user: "a\nb" }, "invalid_request", /control characters/],
    [{ user: "ann" }, "invalid_request", /`type`/, { type: "unknown", user: "ann" }],
    ['{"type": "demo",', /invalid/, /the body/],
    ["[]", /invalid/, /the body/],
    ["", /invalid/, /the body/],
  ];
  for (const [body, code, message, fields = {}] of cases) {
    const job = await weir.job(await app(submitSql(body)));
    assertHas(job, { status: "failed", ...fields });
    assert.equal(job.error.reason, "refused");
    assert.match(job.error.code, new RegExp(code));
    assert.match(job.error.message, message);
  }
  assert.match(await app("SELECT weir.submit(NULL)"), /must not be null/);
});

test("a job that was refused for a missing type can be retried once there is one", async (t) => {
  const { weir, app } = await start(t);
  const id = await app(submitSql({ ...mail, type: "later", input: { to: "bob" } }));
  await weir.jobWhen(id, "failed");
  await weir.declare("later");
  assertHas((await weir.post(`/v1/jobs/${id}/retry`)).body, { status: "pending", input: { to: "bob" } });
});

test("a slow transaction delays nobody, and its job is not skipped", async (t) => {
  const { database, weir, app } = await start(t);
  const slow = connect(t, database.url);
  const early = await slow(`BEGIN; ${submitSql(mail)}`);
  const late = await app(submitSql(mail));
  assert.equal((await weir.claim(["demo"])).id, late);
  await (await weir.begin("demo", { user: "ann" })).complete();
  await sleep(300); // The inbox has been found empty since.
  await slow("COMMIT");
  assert.equal((await weir.claim(["demo"])).id, early);
});

test("three replicas make each of a thousand jobs once, though one is killed", async (t) => {
  const database = await startPostgresDatabase(t);
  const [victim, weir] = await startReplicas(t, database, 3, { types });
  const ids = await connect(
    t,
    database.url,
  )(
    "SELECT weir.submit(json_build_object('type', 'demo', 'user', 'u' || n % 7)::text) FROM generate_series(1, 1000) n",
  );
  await eventually(async () => (await weir.jobs()).length > 0, { interval: 5 });
  await victim.stop("SIGKILL");
  await eventually(async () => (await database.sql("SELECT count(*) FROM weir.submissions")) === "0");

  const stored = await database.sql("SELECT encode(job, 'escape') FROM weir.entries");
  assert.deepEqual(stored.split("\n").toSorted(), ids.split("\n").toSorted());
  await eventually(async () => (await weir.get("/v1/status")).body.jobs.demo.pending === 1000);
});

test("jobs with one concurrency key start in the order of their submits, and a delay counts from the submit", async (t) => {
  const { weir, app } = await start(t, { types: { ...types, serial: { concurrency_per_key: 1 } } });
  await weir.stop();
  const ids = await app(
    range(1, 5)
      .map(() => submitSql({ ...mail, type: "serial", concurrency_key: "k" }))
      .join(";"),
  );
  const delayed = await app(submitSql({ ...mail, delay_ms: 3_600_000 }));
  const submittedBy = Date.now();
  await sleep(50);
  await weir.start();
  for (const id of ids.split("\n")) {
    const attempt = await weir.claim(["serial"]);
    assert.equal(attempt.id, id);
    await attempt.complete();
  }
  assert.ok(Date.parse((await weir.job(delayed)).wake_at) <= submittedBy + 3_600_010);
});

test("a role can be granted the function alone, and keeps it when the functions are replaced", async (t) => {
  const postgres = await startPostgres(t);
  const weir = await startWeir(t, { store: postgres.url, types });
  await postgres.sql("CREATE ROLE shop LOGIN PASSWORD 'shop'; GRANT USAGE ON SCHEMA weir TO shop");
  const shop = connect(t, `postgres://shop:shop@127.0.0.1:${postgres.port}/weir`);
  assert.match(await shop(submitSql(mail)), /permission denied for function submit/);

  await connect(
    t,
    postgres.url,
  )("GRANT EXECUTE ON FUNCTION weir.submit TO shop; UPDATE weir.format SET routines = ''");
  await weir.restart();
  assertHas(await weir.job(await shop(submitSql(mail))), { status: "pending" });
  const open = await shop(`SELECT proname FROM pg_proc WHERE pronamespace = 'weir'::regnamespace
    AND prosecdef AND has_function_privilege(oid, 'execute')`);
  assert.equal(open, "submit");
  for (const sql of [
    "TABLE weir.jobs",
    "TABLE weir.submissions",
    "SELECT weir.job('')",
    "SELECT weir.load_jobs('{}')",
  ])
    assert.match(await shop(sql), /permission denied/);
});

test("reading a job does not take it ahead of those with its key, however large they are", async (t) => {
  const { weir, app } = await start(t, {
    types: { ...types, serial: { concurrency_per_key: 1 } },
    settings: { "store.poll_interval": "1h" },
  });
  const bodies = [
    ...range(1, 3).map(() => ({ ...mail, type: "serial", concurrency_key: "k" })),
    { ...mail, unique_key: "u", input: "x".repeat(100_000) },
    { ...mail, unique_key: "u" },
  ];
  const ids = (await app(bodies.map(submitSql).join(";"))).split("\n");
  assert.equal((await weir.job(ids[2])).pending_reason, "concurrency_per_key");
  assert.equal((await weir.claim(["serial"])).id, ids[0]);
  assert.equal((await weir.job(ids[4])).error.code, "duplicate");
});

test("escapes that the database's encoding lacks reach the job, and its user", async (t) => {
  const postgres = await startPostgres(t);
  const body = String.raw`{"type":"demo","user":"Zo\u00eb \u20ac \ud83d\ude00","input":"\u20ac\ud83d\ude00"}`;
  for (const encoding of ["sql_ascii", "latin1"]) {
    await postgres.sql(`CREATE DATABASE ${encoding} OWNER weir TEMPLATE template0 ENCODING '${encoding}'`);
    const store = postgres.url.replace(/weir$/, encoding);
    const [weir, app] = [await startWeir(t, { store, types }), connect(t, store)];
    assertHas(await weir.job(await app(submitSql(body))), {
      status: "pending",
      user: "Zoë € 😀",
      input: "€😀",
    });
    assertHas(await weir.job(await app(submitSql({ ...mail, user: "Zoë" }))), {
      status: "pending",
      user: "Zoë",
    });
  }
});

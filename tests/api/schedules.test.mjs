import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  eventually,
  onEachSharedStore,
  onEachStore,
  onEachStoreWith,
  range,
  sleep,
  startReplicas,
  unlimited,
} from "../support/index.mjs";

const withDemo = onEachStoreWith({ types: { demo: {} } });
const job = { type: "demo", user: "alice" };
const everySecond = { cron: "* * * * * *", overlap: "allow", job };
const ticksOf = async (weir) =>
  (await weir.jobs({ limit: 1000 })).map(({ meta }) => Date.parse(meta.tick)).reverse();

withDemo("a schedule makes its job, is listed, and is gone once deleted", async (weir) => {
  const body =
    '{"cron":"* * * * * *","job":{"type":"demo","user":"al","tenant":"t","priority":"high","input":1.10}}';
  const put = assertStatus(await weir.put("/v1/schedules/often", body), 200);
  assertHas(put, { name: "often", timezone: "UTC", overlap: "skip", in_settings: false });
  const attempt = await weir.claim("demo");
  assertHas(attempt.job, { user: "al", tenant: "t", priority: "high", ref: "schedule:often" });
  assert.match((await weir.get(`/v1/jobs/${attempt.id}`)).text, /"input":1\.10,/);

  const listed = async () => (await weir.get("/v1/schedules")).body.schedules;
  await eventually(async () => (await listed())[0].last_tick?.outcome === "skipped");
  assertHas(assertStatus(await weir.put("/v1/schedules/often", (await listed())[0]), 200), {
    last_job: attempt.id,
  });
  assertStatus(await weir.delete("/v1/schedules/often"), 204);
  assertProblem(await weir.delete("/v1/schedules/often"), 404, "not_found");
  assert.deepEqual(await listed(), []);
});

withDemo(
  "a bad schedule is refused with its cause, and nothing is stored",
  { types: { strict: { input_schema: { required: ["month"] } } }, settings: { "limits.schedules": 1 } },
  async (weir) => {
    const kept = assertStatus(await weir.put("/v1/schedules/s", { cron: "@yearly", job }), 200);
    for (const [change, status, cause, name = "s"] of [
      [{ cron: "0 25 * * *" }, 400, /`25` for the hour/],
      [{ cron: undefined }, 400, /`cron`/],
      [{ timezone: "Europe/Atlantis" }, 400, /`Europe\/Atlantis`/],
      [{ overlap: "queue" }, 400, /skip or allow/],
      [{ job: undefined }, 400, /`job`/],
      [{ job: { type: "demo" } }, 400, /`user`/],
      [{ job: { ...job, claim: true } }, 400, /claim/],
      [{ job: { ...job, type: "nothing" } }, 404, /no job type `nothing`/],
      [{ job: { ...job, type: "strict", input: {} } }, 422, /month/],
      [{ job: { ...job, input: "x".repeat(65536) } }, 413, /65536 bytes/],
      [{}, 400, /name/, "a%20b"],
      [{}, 429, /only 1 schedules/, "second"],
    ]) {
      const reply = await weir.put(`/v1/schedules/${name}`, { ...everySecond, ...change });
      assert.match(assertStatus(reply, status).detail, cause);
    }
    assert.deepEqual((await weir.get("/v1/schedules")).body.schedules, [kept]);
    assertStatus(await weir.put("/v1/schedules/s", { cron: "@monthly", job }), 200);
  },
);

const config = `[types.demo]
[schedules.often]
cron = "* * * * * *"
overlap = "allow"
job = { type = "demo", user = "alice" }`;

onEachStore(
  "a schedule of the settings makes one job for an outage, and goes at a reload",
  { config },
  async (weir) => {
    assertProblem(await weir.put("/v1/schedules/often", everySecond), 409, "schedule_in_settings");
    assertProblem(await weir.delete("/v1/schedules/often"), 409, "schedule_in_settings");
    await weir.claim("demo");
    await weir.stop("SIGKILL");
    const killed = Date.now();
    await sleep(3500);
    const restarted = Date.now();
    await weir.start();
    await eventually(async () => (await ticksOf(weir)).at(-1) > restarted);
    const late = (await weir.jobs()).filter(
      ({ meta, created_at }) => Date.parse(created_at) > killed && Date.parse(meta.tick) < restarted,
    );
    assert.equal(late.length, 1);

    weir.reload("[types.demo]");
    await eventually(async () => (await weir.get("/v1/schedules/often")).status === 404);
  },
);

withDemo("erasing a user deletes their schedules, and no others", async (weir) => {
  await weir.put("/v1/schedules/own", { cron: "@yearly", job });
  await weir.put("/v1/schedules/namesake", { cron: "@yearly", job: { ...job, tenant: "t" } });
  assertHas(assertStatus(await weir.delete("/v1/users/alice"), 200), { schedules: 1 });
  assert.deepEqual(
    (await weir.get("/v1/schedules")).body.schedules.map(({ name }) => name),
    ["namesake"],
  );
});

onEachSharedStore("no tick makes two jobs while replicas are killed at the ticks", async (store, t) => {
  const replicas = await startReplicas(t, store, 3, { settings: unlimited });
  const [weir] = replicas;
  await weir.declare("demo");
  for (const n of range(1, 10)) await weir.put(`/v1/schedules/s${n}`, everySecond);
  for (const round of range(0, 5)) {
    await sleep(1000 - (Date.now() % 1000) + 2 * round);
    await replicas[round % 3].restart({ signal: "SIGKILL" });
  }
  const calm = Date.now();
  const jobs = await eventually(async () => {
    const all = await weir.jobs({ limit: 1000 });
    return (
      new Set(all.filter(({ meta }) => Date.parse(meta.tick) > calm).map(({ ref }) => ref)).size === 10 && all
    );
  });
  assert.equal(new Set(jobs.map(({ meta }) => meta.schedule + meta.tick)).size, jobs.length);
});

withDemo("the command line puts, shows, lists and deletes a schedule", async (weir) => {
  const schedules = (...args) => weir.cli(["schedules", ...args]);
  const flags = ["--timezone", "Asia/Tokyo", "--overlap", "allow", "--user", "ann"];
  const put = await schedules("put", "new-year", "@yearly", "demo", '{"n": 1}', ...flags);
  assert.match(put.stdout, /\nnew-year +@yearly +Asia\/Tokyo +demo +\d{4}-12-31T15:00:00.000Z/);
  assert.equal((await schedules()).stdout, put.stdout);
  const shown = JSON.parse((await schedules("show", "new-year", "--json")).stdout);
  assert.deepEqual([shown.overlap, shown.job.user, shown.job.input], ["allow", "ann", { n: 1 }]);

  const bad = await schedules("put", "x", "0 0 31 4 *", "demo");
  assert.equal(bad.code, 65);
  assert.match(bad.stderr, /none of its months has/);
  assertHas(await schedules("delete", "new-year"), { code: 0, stdout: "" });
  assert.deepEqual(JSON.parse((await schedules("--json")).stdout), { schedules: [] });
});

import { output } from "../cli/support.mjs";
import { checkpoint } from "../long-work/support.mjs";
import {
  assert,
  assertHas,
  binary,
  eventually,
  failed,
  keys,
  log,
  question,
  range,
  run,
  startWeir,
  test,
  unlimited,
} from "../support/index.mjs";
import { endMany, failedJob, ids } from "./support.mjs";

const options = { types: { demo: { attempts: 1 } }, settings: unlimited };
const json = async (weir, ...args) => JSON.parse(await output(weir, [...args, "--json"]));

test("an operator finds why jobs fail, pauses the type, and resumes a thousand of them", async (t) => {
  const weir = await startWeir(t, options);
  const events = (n) => [checkpoint("page", n), failed({ message: `\x1b[2Jrow ${n} has no price` })];
  await endMany(weir, 1000, (n) => ({ type: "demo", user: "ann", tenant: `t${n % 5}` }), events);
  await failedJob(weir, "another cause");

  const table = await output(weir, ["failures"]);
  const [, cause] = table.match(/^(\w{12}) +1000 +demo .* \* has no price$/m);
  assert.ok(!table.includes("\x1b"));
  await output(weir, ["types", "pause", "demo"], { env: { WEIR_ACTOR: "on call" } });
  assert.equal(await output(weir, ["bulk", "resume", "--cause", cause, "--count"]), "1000 jobs to resume");
  assertHas(await json(weir, "bulk", "resume", "--user", "ann"), { status: "completed", total: 0 });
  const unasked = await weir.cli(["bulk", "resume", "--cause", cause]);
  assert.equal(unasked.code, 64);
  assert.match(unasked.stderr, /Resume 1000 jobs\? Add --yes/);

  const done = await output(
    weir,
    ["bulk", "resume", "--cause", cause, "--user", "ann", "--any-tenant", "--yes"],
    {
      timeout: 90_000,
    },
  );
  assert.match(done, /^op_\w+ completed: 1000 of 1000 done$/);
  assert.match(await output(weir, ["types", "stats"]), /^demo +1000 .*paused, NO WORKER$/m);
  assert.match(await output(weir, ["workers"]), /demo has jobs and no worker/);
  assert.match(await output(weir, ["bulk"]), /resume +completed/);
  assertHas(await json(weir, "failures"), { total: 1 });
  assert.match(
    await output(weir, ["actions"]),
    /operation\.start[^]*on call +admin \w{8} +type\.pause +demo/,
  );
});

test("on a terminal a bulk action asks first, and a blank filter is an error", async (t) => {
  const weir = await startWeir(t, options);
  await weir.submit("demo");
  const env = { WEIR_URL: weir.url, WEIR_KEY: keys.admin, WEIR: binary };
  const answer = (input) =>
    run(t, "script", ["-qec", '"$WEIR" bulk erase --type demo', "/dev/null"], { env, input });
  assertHas(await answer("n\n"), { code: 2 });
  for (const flag of ["--user", "--tenant", "--type", "--tag"])
    assertHas(await weir.cli(["bulk", "erase", flag, "", "--yes"]), { code: 64 });
  assert.equal((await weir.jobs()).length, 1);
  assert.match((await answer("y\n")).stdout, /Erase 1 job\? \[y\/N\][^]*1 of 1 done/);
  assert.deepEqual(await weir.jobs(), []);
});

test("jobs are listed and counted by whether they have ended or been retried", async (t) => {
  const weir = await startWeir(t, options);
  const [retried, left] = [await failedJob(weir, "first"), await failedJob(weir, "second")];
  const successor = (await weir.post(`/v1/jobs/${retried.id}/retry`)).body;
  const listed = async (...flags) => (await output(weir, ["jobs", ...flags])).match(/^job_\w+/gm);

  assert.deepEqual(await listed("--unfinished"), [successor.id]);
  assert.deepEqual(await listed("--retried"), [retried.id]);
  assert.deepEqual(await listed("--ended", "--unretried"), [left.id]);
  assert.equal(await output(weir, ["bulk", "erase", "--unretried", "--count"]), "2 jobs to erase");
  assert.equal((await weir.cli(["jobs", "--ended", "--unfinished"])).code, 64);
});

test("a question is found, read and answered", async (t) => {
  const weir = await startWeir(t, options);
  const attempt = await weir.begin("demo", { tenant: "acme" });
  await attempt.report(question({ key: "ok", message: "Pay it?", schema: { type: "boolean" } }));
  assert.match(
    await output(weir, ["jobs", "--user", "alice", "--waiting-for", "input"]),
    /acme\/alice .*for an answer/,
  );
  assert.match(await output(weir, ["jobs", "show", attempt.id]), /ok: Pay it\?[^]*"boolean"/);
  assertHas(await weir.cli(["answer", attempt.id, "7"]), { code: 65 });
  await attempt.report(question({ key: "more" }));
  assert.match((await weir.cli(["answer", attempt.id, "true"])).stderr, /--key.*ok, more/);
  await output(weir, ["answer", attempt.id, "true", "--key", "ok"]);
  assertHas(await json(weir, "answer", attempt.id, '"x"'), { waiting_for: null });
  assertHas(await attempt.report(), { answers: { ok: true, more: "x" } });
});

test("tags, ages, a long log, a second retry, schedules and erasure", async (t) => {
  const weir = await startWeir(t, options);
  const id = await output(weir, [
    "submit",
    "demo",
    "--tag",
    "a",
    "--tag",
    "b",
    "--user",
    "ann",
    "--tenant",
    "acme",
  ]);
  assert.deepEqual(ids((await json(weir, "jobs", "--tag", "b", "--since", "1h")).jobs), [id]);
  assertHas(await json(weir, "jobs", "--until", "1h"), { jobs: [] });
  assertHas(await json(weir, "jobs", "--user", "ann", "--tenant", ""), { jobs: [] });

  const attempt = await weir.claim("demo");
  await attempt.report(...range(1, 2500).map((n) => log(`line ${n}`)));
  assert.equal((await output(weir, ["jobs", "log", id])).split("\n").length, 2500);
  await attempt.fail("no");
  assertHas(await json(weir, "jobs", "log", id, "--search", "2499"), { data: "line 2499" });

  const successor = await output(weir, ["retry", id]);
  const second = await weir.cli(["retry", id]);
  assert.equal(second.stdout.trim(), successor);
  assert.match(second.stderr, /already been retried/);

  await output(weir, ["schedules", "put", "s", "@yearly", "demo", "--user", "ann", "--tenant", "acme"]);
  assert.match(await output(weir, ["schedules", "pause", "s"]), /paused/);
  assertHas(await json(weir, "schedules", "run", "s"), { ref: "schedule:s" });
  assertHas(await json(weir, "schedules", "resume", "s"), { paused: false });

  await output(weir, ["erase", "job", successor]);
  assert.match((await weir.cli(["erase", "tenant", "acme"])).stderr, /the 2 jobs of the tenant acme/);
  assert.equal(await output(weir, ["erase", "tenant", "acme", "--yes"]), "erased 2 jobs and 1 schedule");
  await eventually(async () => (await json(weir, "actions")).actions[0].action === "tenant.erase");
});

test("a submit waits a moment for a worker that is just declaring its type", async (t) => {
  const weir = await startWeir(t);
  const submitting = output(weir, ["submit", "late"]);
  await eventually(async () => /code="unknown_type"[^}]*} [1-9]/.test((await weir.get("/metrics")).text), {
    interval: 5,
  });
  await weir.declare("late");
  assertHas(await weir.job(await submitting), { type: "late" });
});

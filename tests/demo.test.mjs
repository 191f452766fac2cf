// examples/giftgenius, and the demo that runs it.
import { chmodSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  Api,
  assert,
  assertProblem,
  binary,
  dataOf,
  eventually,
  Process,
  root,
  run,
  startWeir,
  tempFolder,
  test,
} from "./support/index.mjs";
import { startWorker } from "./worker/support.mjs";

const type = "startGiftSearch";
const giftgenius = join(dirname(binary), "giftgenius");
const env = { WEIR_BINARY: binary, WEIR_DEV_NO_INSTALL: "1", WEIR_SERVER_LISTEN: "127.0.0.1:0" };
const timeout = 300_000;

test("a gift search finds, in the caller's catalogue, what suits each person and their budget", async (t) => {
  const weir = await startWeir(t);
  const args = ["--definition", join(root, "examples/giftgenius/type.json")];
  await startWorker(weir, [giftgenius], { type, args });
  const catalogue = [
    { name: "Garden trowel", price: 12.5 },
    { name: "Greenhouse", price: 900, tags: ["gardening"] },
    { name: "Moka pot", price: 30, description: "Brews strong coffee." },
    { name: "Playing cards", price: 4 },
  ];
  const recipients = [
    { name: "Ann", interests: ["Gardening", "coffee"], budget: 42.5 },
    { name: "Bo", interests: ["gardens", "coffee"], budget: 20 },
    { name: "Cy", interests: ["cars"], budget: 100 },
  ];
  const { id } = await weir.submit(type, { input: { recipients, catalogue } });
  const events = await (await weir.watch(id)).end();
  const matches = dataOf(events, "job.partial_result");
  assert.deepEqual(
    matches.map(({ recipient, gifts }) => [
      recipient,
      ...gifts.map(({ name, price }) => `${name} ${price}`).sort(),
    ]),
    [["Ann", "Garden trowel 12.5", "Moka pot 30"], ["Bo", "Garden trowel 12.5"], ["Cy"]],
  );
  assert.deepEqual(events.at(-1).data, { recipients: matches });

  const input = { recipients: [{ name: "Di", interests: ["tea"], budget: "ten" }] };
  assertProblem(await weir.post("/v1/jobs", { type, user: "alice", input }), 422, "invalid_input", /budget/);
});

test("a gift search reports progress for every product, through three stages", async (t) => {
  const input = JSON.stringify({
    recipients: [{ name: "Ann", interests: ["tea"], budget: 50 }],
    sample_size: 300,
  });
  const { stdout } = await run(t, giftgenius, [], { input });
  const reports = dataOf(stdout.trim().split("\n").map(JSON.parse), "job.progress");
  assert.deepEqual(
    reports.map(({ stage }) => stage),
    [...Array(300).fill("indexing"), ...Array(300).fill("scoring"), "choosing"],
  );
  assert.ok(reports.every(({ percent }, at) => percent >= (reports[at - 1]?.percent ?? 0)));
  assert.equal(reports.at(-1).percent, 100);
});

test("in a pipe, ./dev demo shows a search's progress and result, and ends", { timeout }, async (t) => {
  const { code, stdout, stderr } = await run(t, join(root, "dev"), ["demo"], { env, timeout });
  assert.equal(code, 0, stderr);
  assert.match(stdout, /█+░+ +\d+% {2}scoring[^]*For someone who likes[^]*Found \d{3} gifts for 200 people/);
});

for (const [command, store] of [
  ["demo --store postgres", "PostgreSQL"],
  ["demo --store redis", "Redis"],
  ["fleet --store redis", "Redis"],
]) {
  test(`./dev ${command} runs the search on ${store}, and leaves nothing behind`, { timeout }, async (t) => {
    const folder = tempFolder(t);
    chmodSync(folder, 0o755); // Under root, PostgreSQL runs as another user.
    const own = { ...env, DEMO_PRODUCTS: "2000", TMPDIR: folder };
    const { code, stdout, stderr } = await run(t, join(root, "dev"), command.split(" "), {
      env: own,
      timeout,
    });
    assert.equal(code, 0, stderr);
    assert.match(stderr, new RegExp(`Starting ${store}`));
    assert.match(stdout, /Found \d+ gifts for 200 people/);
    if (command.startsWith("fleet")) assert.equal(stdout.match(/^weir\d /gm).length, 3);
    assert.deepEqual(readdirSync(folder), []);
    const { stdout: left } = await run(t, "pgrep", ["--list-full", "--full", folder]);
    assert.equal(left, "");
  });
}

test("./dev demo and ./dev fleet name the stores that they take", async (t) => {
  for (const command of ["demo --store", "demo --store mysql", "fleet --store sqlite"]) {
    const { code, stderr } = await run(t, join(root, "dev"), command.split(" "), { env });
    assert.deepEqual([code, /postgres\|redis/.test(stderr)], [64, true]);
  }
});

test("on a terminal, ./dev demo --storm keeps serving a mix of jobs until Ctrl-C", { timeout }, async (t) => {
  const demo = new Process(t, "script", ["-qec", "exec ./dev demo --storm", "/dev/null"], {
    env: { ...env, DEMO_PRODUCTS: "10000" },
    cwd: root,
  });
  const [, widget, url, key] = await demo.printed(
    /Widget +(\S+)\s+Console +(\S+)\/console#key=(\w+)\s+MCP/,
    timeout,
  );
  assert.match(demo.stdout, /█+░+ +\d+% .*scoring[^]*gifts for 200 people/);
  assert.equal((await (await fetch(`${widget}session`, { method: "POST" })).json()).url, url);

  const weir = new Api(t, url, key);
  assert.match((await weir.get(`/v1/types/${type}`)).body.view.html, /<html/);
  await eventually(async () => {
    const jobs = await weir.jobs({ limit: 100 });
    return new Set(jobs.map(({ user }) => user)).size > 20 && jobs.some(({ attempt }) => attempt > 1);
  });

  demo.stdin.write("\x03");
  assert.equal((await demo.exit()).code, 130);
  for (const address of [url, widget]) await assert.rejects(fetch(address));
});

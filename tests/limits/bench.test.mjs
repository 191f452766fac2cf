import { existsSync, readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import {
  assert,
  assertHas,
  eventually,
  freePort,
  keys,
  onEachStore,
  serveHttp,
  startWeir,
  test,
} from "../support/index.mjs";
import { pin } from "./support.mjs";

const brief = ["bench", "--step", "1s", "--events", "10", "--workers", "20", "--users", "10"];
const timeout = 100_000;

async function assertNothingLeft(weir) {
  assert.deepEqual(await weir.jobs(), []);
  assert.doesNotMatch((await weir.get("/v1/types")).text, /weir-bench/);
}

onEachStore(
  "weir bench checks delivery, writes what weir plan reads, and leaves nothing behind",
  async (weir) => {
    const [out, report] = ["bench.json", "bench.html"].map((name) => join(weir.folder, name));
    const args = [...brief, "--rates", "20,40", "--readers", "2", "--json", "--out", out, "--report", report];
    const { code, stdout, stderr } = await weir.cli(args, { timeout });
    assert.equal(code, 0, stderr);
    const { measurement, steps } = JSON.parse(stdout);
    for (const step of steps) {
      assertHas(step, { delivery_faults: 0, unfinished: 0, refused: 0, replicas: 1, level: "normal" });
      assert.ok(step.jobs > step.rate / 2 && step.events_received >= 2 * 5 * step.jobs, JSON.stringify(step));
      assert.ok(step.p50_seconds > 0 && step.utilisation > 0);
    }
    assert.deepEqual(JSON.parse(readFileSync(out, "utf8")), measurement);
    assert.match(readFileSync(report, "utf8"), /<svg.*Latency against load/s);
    const plan = await weir.cli([
      "plan",
      "--from",
      out,
      "--peak",
      String(measurement.capacity),
      "--surge",
      "3",
      "--json",
    ]);
    assert.equal(JSON.parse(plan.stdout).replicas, 4, plan.stderr);
    await assertNothingLeft(weir);
  },
);

test("weir bench ramps up until the server gives way", async (t) => {
  const weir = await startWeir(t, { settings: { "limits.requests_per_user": "1/s" } });
  const { code, stdout } = await weir.cli([...brief, "--readers", "0"], { timeout });
  assert.equal(code, 0);
  assert.match(stdout, /The knee is at/);
});

test("weir bench fails when something on the way drops an event", async (t) => {
  const weir = await startWeir(t);
  const lossy = await serveHttp(t, (request, response) => {
    const { method, headers } = request;
    const onward = http.request(weir.url + request.url, { method, headers }, (reply) => {
      response.writeHead(reply.statusCode, reply.headers);
      reply.on("data", (bytes) =>
        response.write(String(bytes).replace(/event: job.log\n(?=.*"data":"3\.)/, "event: lost\n")),
      );
      reply.on("end", () => response.end());
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
  const { code, stdout } = await weir.cli([...brief, "--rates", "10"], { env: { WEIR_URL: lossy }, timeout });
  assert.match(stdout, /Delivery FAILED/);
  assert.equal(code, 1);
});

test("weir bench cleans up when it is interrupted, even under overload", async (t) => {
  const weir = await startWeir(t, { settings: { "streams.poll_interval": "100ms" } });
  await pin(weir, "overloaded");
  const bench = weir.spawn([
    "bench",
    "--step",
    "1h",
    "--rates",
    "50",
    "--job-time",
    "20m",
    "--users",
    "10",
    "--workers",
    "5",
  ]);
  await eventually(async () => (await weir.jobs()).length > 10);
  assert.equal((await bench.stop("SIGINT")).code, 130);
  await assertNothingLeft(weir);
});

test("weir bench names what is wrong before it loads anything", async (t) => {
  const weir = await startWeir(t);
  const out = join(weir.folder, "never.json");
  const mistakes = [
    [["--rates", "10,fast"], {}, /--rates/],
    [["--rates", "0"], {}, /--rates/],
    [["--step", "10"], {}, /--step/],
    [["--workers", "0"], {}, /--workers/],
    [["--out", join(weir.folder, "missing", "bench.json")], {}, /--out cannot write/],
    [["--out", out], { WEIR_KEY: keys.monitor }, /monitor key may not/],
    [[], { WEIR_URL: `http://127.0.0.1:${await freePort()}` }, /127\.0\.0\.1/],
  ];
  for (const [args, env, complaint] of mistakes) {
    const { code, stderr } = await weir.cli(["bench", ...args], { env });
    assert.ok(code >= 64, `${args}: ${code}`);
    assert.match(stderr, complaint);
  }
  assert.ok(!existsSync(out));
  await assertNothingLeft(weir);
});

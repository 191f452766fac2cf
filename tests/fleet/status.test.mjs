import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  eventually,
  keys,
  onEachSharedStore,
  onEachStore,
  range,
  startReplicas,
} from "../support/index.mjs";

/** The roster's entries by name. */
async function roster(replica) {
  const { replicas } = assertStatus(await replica.get("/v1/status"), 200);
  return Object.fromEntries(replicas.map((entry) => [entry.name, entry]));
}

onEachStore("the status shows a replica's load and the jobs", { types: { demo: {} } }, async (weir) => {
  await weir.submit("demo");
  await weir.watch((await weir.begin("demo")).id);
  assertStatus(await weir.put("/v1/load", { level: "busy" }), 200);

  await eventually(async () => {
    const status = assertStatus(await weir.as(keys.monitor).get("/v1/status"), 200);
    const [replica] = status.replicas;
    assertHas(replica, { id: status.replica, ready: true, streams: 1, level: "busy", cause: "pinned" });
    assertHas(replica, { differs: [], uneven: [] });
    assertHas(status.jobs.demo, { pending: 1, running: 1, completed: 0 });
    return replica.requests_per_second > 0 && replica.utilisation > 0;
  });
  assertProblem(await weir.as(keys.app).get("/v1/status"), 403, "forbidden");
});

onEachSharedStore("the status marks the replica that differs, and shows no secret", async (store, t) => {
  const [first, , odd] = await startReplicas(t, store, 3, { config: "" });
  const secret = "another-token-secret-0123456789abcdef0123";
  await odd.restart({ settings: { "auth.token_secret": secret }, config: "[limits]\nstreams_per_user = 5" });
  const secretDiffers = { setting: "auth.token_secret", value: "(hidden)", usual: "(hidden)" };

  await eventually(async () => {
    const { weir1, weir2, weir3 } = await roster(first);
    assert.deepEqual([weir1.differs, weir2.differs], [[], []]);
    assert.deepEqual(weir3.differs, [
      secretDiffers,
      { setting: "limits.streams_per_user", value: "5", usual: "3" },
    ]);
    return true;
  });
  odd.reload("");
  await eventually(async () => (await roster(first)).weir3.differs.length === 1);

  const { stdout, code } = await first.cli(["status"]);
  assert.equal(code, 0);
  assert.match(stdout, /^weir3 .* differs$/m);
  assert.match(stdout, /weir3: auth\.token_secret is not the same/);
  assert.ok(!stdout.includes(secret));
});

onEachSharedStore("the status marks a replica with an uneven share of the streams", async (store, t) => {
  const [first, second] = await startReplicas(t, store, 3);
  await Promise.all(range(1, 30).map((n) => second.watchUser(`user${n}`)));
  await eventually(async () => (await roster(first)).weir2.uneven.includes("streams"));
  assert.ok(!(await roster(first)).weir3.uneven.includes("streams"));

  await eventually(async () => /^weir2 .* 30 .*uneven streams/m.test((await first.cli(["status"])).stdout));
  assert.equal(JSON.parse((await first.cli(["status", "--json"])).stdout).replicas.length, 3);
});

onEachSharedStore(
  "a drained replica leaves the roster at once, and a killed one is silent until its lease ends",
  async (store, t) => {
    const settings = { "fleet.beat": "100ms", "fleet.lease": "4s" };
    const [first, drained, killed] = await startReplicas(t, store, 3, { settings });
    await drained.stop();
    assert.ok(!("weir2" in (await roster(first))));

    await killed.stop("SIGKILL");
    await eventually(async () => (await roster(first)).weir3.phase === "silent");
    await eventually(async () => !("weir3" in (await roster(first))));
  },
);

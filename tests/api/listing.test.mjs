import {
  assert,
  assertProblem,
  assertStatus,
  Attempt,
  onEachStoreWith,
  range,
  sleep,
  startWeir,
  test,
  unlimited,
} from "../support/index.mjs";

const onEachStore = onEachStoreWith({ types: { demo: { attempts: 1 }, other: {} }, settings: unlimited });
const ids = (jobs) => jobs.map((job) => job.id);

/** Apart in time, since jobs of the same millisecond have no order. */
async function submitInTurn(weir, submissions) {
  const jobs = [];
  for (const { type = "demo", ...fields } of submissions) {
    jobs.push(await weir.submit(type, fields));
    await sleep(2);
  }
  return jobs;
}

async function allPages(weir, query, betweenPages = () => {}) {
  const jobs = [];
  let after;
  do {
    const page = assertStatus(await weir.get("/v1/jobs", { ...query, after }), 200);
    assert.ok(page.jobs.length <= query.limit);
    jobs.push(...page.jobs);
    after = page.next;
    await betweenPages();
  } while (after);
  return jobs;
}

onEachStore("a list is newest first, and each filter narrows it", async (weir) => {
  const [plain, labelled, bobs, dead, acmes] = await submitInTurn(weir, [
    {},
    { type: "other", ref: "order-7" },
    { user: "bob" },
    { user: "bob", claim: true },
    { tenant: "acme" },
  ]);
  await new Attempt(weir, { job: dead, lease: dead.lease }).fail("again", { retry: true });
  await weir.cancel(plain.id);

  for (const [query, expected] of [
    [{}, [acmes, dead, bobs, labelled, plain]],
    [{ user: "alice" }, [labelled, plain]],
    [{ user: "alice", tenant: "acme" }, [acmes]],
    [{ tenant: "acme" }, [acmes]],
    [{ type: "other" }, [labelled]],
    [{ status: "pending" }, [acmes, bobs, labelled]],
    [{ status: "pending", user: "bob", type: "demo" }, [bobs]],
    [{ ref: "order-7" }, [labelled]],
    [{ dead: true }, [dead]],
    [{ dead: false, user: "bob" }, [bobs]],
    [{ user: "nobody" }, []],
  ]) {
    assert.deepEqual(ids(await weir.jobs(query)), ids(expected), JSON.stringify(query));
  }
});

onEachStore("paging gives every job once, while new ones arrive", async (weir) => {
  const jobs = await submitInTurn(
    weir,
    range(1, 23).map((n) => ({ user: `user${n % 7}` })),
  );
  const listed = await allPages(weir, { limit: 5 }, () => weir.submit("demo"));
  assert.deepEqual(ids(listed), ids(jobs).reverse());
});

onEachStore("paging loses none of many jobs made at the same moment", async (weir) => {
  const jobs = await Promise.all(range(1, 60).map((n) => weir.submit(n % 10 ? "demo" : "other")));
  assert.deepEqual(ids(await allPages(weir, { limit: 7 })).sort(), ids(jobs).sort());
  const rare = jobs.filter((job) => job.type === "other");
  assert.deepEqual(
    ids(await allPages(weir, { limit: 2, type: "other", user: "alice" })).sort(),
    ids(rare).sort(),
  );
});

test("a bad filter is refused by name", async (t) => {
  const weir = await startWeir(t);
  for (const [name, value] of [
    ["status", "done"],
    ["limit", "ten"],
    ["limit", 0],
    ["dead", "maybe"],
    ["after", "?"],
  ]) {
    assertProblem(await weir.get("/v1/jobs", { [name]: value }), 400, "invalid_request", new RegExp(name));
  }
});

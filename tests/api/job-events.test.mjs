import { once } from "node:events";
import { EventSource } from "eventsource";
import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  completed,
  dataOf,
  defer,
  eventually,
  keys,
  log,
  lossless,
  onEachStoreWith,
  partial,
  patience,
  Process,
  progress,
  range,
  startWeir,
  typesOf,
  unlimited,
  within,
} from "../support/index.mjs";

const onEachStore = onEachStoreWith({ types: { demo: {} }, settings: unlimited });
const formats = ["sse", "ndjson"];

/** An ended job with ten lossless events, which it gives too. */
async function endedJob(weir) {
  const attempt = await weir.begin("demo");
  await attempt.report(...range(3, 9).map(log), completed());
  return { id: attempt.id, events: lossless(await weir.events(attempt.id)) };
}

onEachStore("every encoding gives the same events, live and afterwards", async (weir) => {
  const { id } = await weir.submit("demo");
  const live = await Promise.all(formats.map((format) => weir.watch(id, { format })));
  const attempt = await weir.claim("demo");
  await (await weir.begin("demo")).report(log("another job's"));
  await attempt.report(log("one"), partial({ n: 2 }));
  await Promise.all(live.map((reader) => reader.event("job.partial_result")));
  await attempt.complete("three");

  const expected = lossless(await weir.events(id));
  assert.deepEqual(
    expected.slice(2).map((event) => event.data),
    ["one", { n: 2 }, "three"],
  );
  const late = await Promise.all(formats.map((format) => weir.watch(id, { format })));
  for (const reader of [...live, ...late]) assert.deepEqual(lossless(await reader.end()), expected);
});

onEachStore(
  "an SSE stream opens with system.ready, names each frame, and asks not to be buffered",
  async (weir) => {
    const reader = await weir.watch((await endedJob(weir)).id);
    await reader.end();
    assert.match(reader.headers["content-type"], /^text\/event-stream/);
    assert.match(reader.headers["cache-control"], /no-cache|no-store/);
    assert.equal(reader.headers["x-accel-buffering"], "no");
    assert.equal(reader.events[0].type, "system.ready");
    assert.ok(reader.frames.some((frame) => Number(frame.retry) > 0));
    const named = reader.frames.filter((frame) => frame.data).map(({ event, id }) => [event, id]);
    assert.deepEqual(
      named,
      reader.events.map(({ type, id }) => [type, id]),
    );
  },
);

onEachStore("a reader that dropped at event 3 gets 4 to 10, long after the job ended", async (weir) => {
  const attempt = await weir.begin("demo");
  const first = await weir.watch(attempt.id);
  await attempt.report(log(3));
  await first.event("job.log");
  first.close();
  await attempt.report(...range(4, 9).map(log), completed(10));
  await weir.restart(); // Nothing is left in memory, as after any length of time.
  const second = await weir.watch(attempt.id, { headers: { "last-event-id": first.cursor } });
  assert.deepEqual(
    (await second.end()).slice(1).map((event) => event.data),
    range(4, 10),
  );
});

onEachStore("reading resumes from any event, and Last-Event-ID wins over after", async (weir) => {
  const { id, events } = await endedJob(weir);
  for (const [index, { id: after }] of events.slice(0, -1).entries()) {
    const rest = events.slice(index + 1);
    assert.deepEqual(lossless(await weir.events(id, { after })), rest);
    const reader = await weir.watch(id, {
      query: { after: events[4].id },
      headers: { "last-event-id": after },
    });
    assert.deepEqual(lossless(await reader.end()), rest);
  }
});

onEachStore("a job's cursor lies before its first event, and its head after its newest", async (weir) => {
  const attempt = await weir.begin("demo");
  await attempt.report(log("before"));
  const { cursor, head } = await weir.job(attempt.id);
  await attempt.report(log("after"));
  assert.equal(lossless(await weir.events(attempt.id, { after: cursor }))[0].type, "job.queued");
  assert.deepEqual(
    (await weir.events(attempt.id, { after: head })).map((event) => event.data),
    ["after"],
  );
});

onEachStore("resuming at the final event gets 204", async (weir) => {
  const { id, events } = await endedJob(weir);
  await endedJob(weir);
  for (const accept of ["text/event-stream", "application/x-ndjson"]) {
    assertStatus(
      await weir.get(`/v1/jobs/${id}/events`, {}, { accept, "last-event-id": events.at(-1).id }),
      204,
    );
  }
});

onEachStore("a cursor unknown to this store gets system.gap, and then what there is", async (weir, t) => {
  const foreign = (await endedJob(await startWeir(t, { types: { demo: {} } }))).events[5].id;
  const { id, events } = await endedJob(weir);
  const streamed = (await (await weir.watch(id, { query: { after: foreign } })).end()).slice(1);
  for (const [gap, ...rest] of [streamed, await weir.events(id, { after: foreign })]) {
    assert.equal(gap.type, "system.gap");
    assert.deepEqual(rest, events);
  }
  assertProblem(
    await weir.get(`/v1/jobs/${id}/events`, { after: "nonsense" }),
    400,
    "invalid_request",
    /after/,
  );
});

onEachStore("types filters a stream, which still ends with its job", async (weir) => {
  const attempt = await weir.begin("demo");
  const query = { types: "job.partial_result,job.started" };
  const reader = await weir.watch(attempt.id, { query });
  await attempt.report(log("noise"), progress({ percent: 5 }), partial(1), completed());
  for (const events of [await reader.end(), await weir.events(attempt.id, query)]) {
    const kept = typesOf(events).filter((type) => !["system.ready", "job.completed"].includes(type));
    assert.deepEqual(kept, ["job.started", "job.partial_result"]);
  }
  assertProblem(
    await weir.get(`/v1/jobs/${attempt.id}/events`, { types: "job.logs" }),
    400,
    "invalid_request",
    /job\.logs/,
  );
});

onEachStore("pages hold up to limit events, and only the last says done", async (weir) => {
  const { id, events } = await endedJob(weir);
  const pages = [];
  while (pages.length < 3) {
    pages.push(
      assertStatus(await weir.get(`/v1/jobs/${id}/events`, { limit: 4, after: pages.at(-1)?.cursor }), 200),
    );
  }
  assert.deepEqual(
    pages.map((page) => [page.events.length, page.done]),
    [
      [4, false],
      [4, false],
      [2, true],
    ],
  );
  assert.deepEqual(
    pages.flatMap((page) => page.events),
    events,
  );
});

onEachStore("a long poll waits for the next event, or comes back empty", async (weir) => {
  const attempt = await weir.begin("demo");
  const poll = (wait_ms) => weir.get(`/v1/jobs/${attempt.id}/events`, { after: attempt.job.head, wait_ms });
  const held = poll(60_000);
  assertHas((await poll(200)).body, { events: [], cursor: attempt.job.head, done: false });
  await attempt.report(log("news"));
  assert.deepEqual(dataOf((await within(patience, "the poll", held)).body.events, "job.log"), ["news"]);
});

onEachStore(
  "a silent stream gets keep-alives",
  { settings: { "streams.keepalive": "100ms" } },
  async (weir) => {
    const { id } = await weir.submit("demo");
    const readers = await Promise.all(formats.map((format) => weir.watch(id, { format })));
    for (const reader of readers) {
      await reader.until(() => reader.keepalives >= 2);
      assert.deepEqual(typesOf(reader.events), ["system.ready", "job.queued"]);
    }
  },
);

onEachStore(
  "readers that join in the middle of a flood, or stall in it, get every event once and in order",
  async (weir) => {
    const attempt = await weir.begin("demo");
    const stalled = await weir.watch(attempt.id);
    stalled.pause();
    const joining = [];
    for (let batch = 0; batch < 20; batch++) {
      if (batch % 5 === 0) joining.push(weir.watch(attempt.id, { format: formats[batch % 2] }));
      await attempt.report(
        ...range(1, 100).map((n) => log({ n: batch * 100 + n, padding: "x".repeat(1000) })),
      );
    }
    await attempt.complete();
    stalled.resume();
    for (const reader of [stalled, ...(await Promise.all(joining))]) {
      assert.deepEqual(
        dataOf(await reader.end(), "job.log").map((data) => data.n),
        range(1, 2000),
      );
    }
  },
);

onEachStore(
  "an EventSource follows a job across streams closed at max_age, and stops by itself",
  { settings: { "streams.max_age": "1s", "streams.retry": "100ms" } },
  async (weir, t) => {
    const attempt = await weir.begin("demo");
    const source = new EventSource(
      `${weir.url}/v1/jobs/${attempt.id}/events?token=${await weir.token("alice")}`,
    );
    defer(t, () => source.close());
    const seen = [];
    for (const type of ["job.log", "job.completed"])
      source.addEventListener(type, ({ data }) => seen.push(JSON.parse(data).data));
    for (const n of [1, 2]) await Promise.all([once(source, "error"), attempt.report(log(n))]);
    await attempt.complete(3);
    await eventually(() => source.readyState === EventSource.CLOSED);
    assert.deepEqual(seen, [1, 2, 3]);
  },
);

onEachStore("curl -N prints events as they come", async (weir, t) => {
  const attempt = await weir.begin("demo");
  const headers = ["-H", `Authorization: Bearer ${keys.app}`, "-H", "Accept: text/event-stream"];
  const curl = new Process(t, "curl", [
    "-sSN",
    "--noproxy",
    "*",
    ...headers,
    `${weir.url}/v1/jobs/${attempt.id}/events`,
  ]);
  await attempt.report(log("half way"));
  await curl.printed(/half way/);
  await attempt.complete();
  assertHas(await curl.exit(), { code: 0 });
});

import {
  assert,
  assertHas,
  eventually,
  log,
  onEachStore,
  progress,
  question,
  range,
  startWeir,
  test,
  unlimited,
} from "../support/index.mjs";
import {
  assertRpcError,
  connect,
  grantOf,
  problemOf,
  RawClient,
  textOf,
  withEachClient,
} from "./support.mjs";

const person = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
const types = {
  demo: { public: true },
  greet: {
    public: true,
    title: "Greet",
    description: "Says hello",
    input_schema: person,
    output_schema: person,
    annotations: { readOnlyHint: true },
    meta: { "com.example/tier": 2 },
  },
  internal: {},
  sum: { public: true, input_schema: { type: "array" } },
};
const start = (t) => startWeir(t, { types, settings: unlimited });

withEachClient(
  "the tools are the types that the caller may submit, and Weir's own",
  start,
  async (client) => {
    const { tools } = await client.listTools();
    const names = tools.map((tool) => tool.name);
    assert.deepEqual(names, ["demo", "greet", "weir_wait", "weir_cancel", "weir_jobs"]);
    assert.deepEqual(tools[0].inputSchema, { type: "object" });
    assertHas(tools[1], {
      title: "Greet",
      description: "Says hello",
      inputSchema: person,
      outputSchema: person,
      annotations: { readOnlyHint: true },
      _meta: { "com.example/tier": 2 },
    });
    assert.match(client.getInstructions(), /weir_wait[^]*limits/);
    for (const name of ["internal", "sum", "nothing"])
      await assert.rejects(client.call(name), { code: -32602 });
  },
);

withEachClient(
  "a call is a job: its progress rises, its logs come, then its result",
  start,
  async (client, weir) => {
    const seen = [];
    if (client.kind !== "modern") await client.setLoggingLevel("notice");
    const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    const _meta = {
      traceparent,
      ...(client.kind === "modern" && { "io.modelcontextprotocol/logLevel": "notice" }),
    };
    const call = client.call("greet", { name: "Ada" }, { _meta, onprogress: (each) => seen.push(each) });
    const attempt = await weir.claim("greet");
    assertHas(attempt.job, { user: client.kind, input: { name: "Ada" }, traceparent });

    for (const [count, percent] of [40, 10, 80].entries()) {
      await attempt.report(progress({ percent, message: `at ${percent}` }));
      await eventually(() => seen.length > count);
    }
    await attempt.report(log("chatter"), { ...log({ disk: "low" }), level: "warning" });
    await eventually(() => client.heard("notifications/message").length > 0);
    await attempt.complete({ name: "Ada!" });

    assertHas(await call, {
      structuredContent: { name: "Ada!" },
      content: [{ type: "text", text: '{"name":"Ada!"}' }],
    });
    assert.deepEqual(
      seen.map(({ progress, total, message }) => [Math.round(progress), total, message]),
      [40, 10, 80].map((percent) => [Math.max(percent, 40), 100, `at ${percent}`]),
    );
    assert.ok(seen[1].progress > seen[0].progress);
    assert.deepEqual(client.heard("notifications/message"), [
      { level: "warning", logger: "greet", data: { disk: "low" } },
    ]);
    assert.deepEqual(client.errors, []);
  },
);

withEachClient("every ending of a job has its form", start, async (client, weir) => {
  const ending = async (end) => (await Promise.all([client.call("demo"), weir.claim("demo").then(end)]))[0];

  const content = [{ type: "image", data: "AAAA", mimeType: "image/png" }];
  const passed = await ending((attempt) =>
    attempt.complete({ content, isError: true, _meta: { "a.b/c": 1 } }),
  );
  assertHas(passed, { content, isError: true, structuredContent: undefined });
  assert.equal(passed._meta["a.b/c"], 1);

  const lookalike = { content: ["just", "words"] };
  assert.deepEqual((await ending((attempt) => attempt.complete(lookalike))).structuredContent, lookalike);
  const list = await ending((attempt) => attempt.complete([1, 2]));
  assert.deepEqual(list.structuredContent, client.kind === "modern" ? [1, 2] : { result: [1, 2] });
  const large = { text: "a\u2028\n\ndata: x".repeat(20_000) };
  assert.deepEqual((await ending((attempt) => attempt.complete(large))).structuredContent, large);

  const failure = await ending((attempt) => attempt.fail("The oven is cold"));
  assert.deepEqual([failure.isError, textOf(failure)], [true, "The oven is cold"]);
  const canceled = await ending((attempt) => weir.cancel(attempt.id));
  assert.ok(canceled.isError && /was canceled/.test(textOf(canceled)));
  const rpc_error = { code: 4711, message: "No such shelf", data: { shelf: 3 } };
  await assert.rejects(
    ending((attempt) => attempt.fail("ignored", { rpc_error })),
    { code: 4711, message: /No such shelf/, data: { shelf: 3 } },
  );
});

withEachClient(
  "bad arguments are a result that names the field, and start no job",
  start,
  async (client, weir) => {
    const result = await client.call("greet", { name: 7 });
    assert.ok(result.isError);
    assert.match(textOf(result), /name/);
    assert.equal(problemOf(result).code, "invalid_input");
    assert.deepEqual(await weir.jobs({ user: client.kind }), []);
  },
);

withEachClient("a client that gives up cancels the job", start, async (client, weir) => {
  const abort = new AbortController();
  const call = client.call("demo", {}, { signal: abort.signal });
  const attempt = await weir.claim("demo");
  abort.abort();
  await assert.rejects(call);
  await weir.jobWhen(attempt.id, "canceled");
});

const answers = {
  elicitation: ({ message, requestedSchema }) =>
    message === "Sure?"
      ? { action: "decline" }
      : { action: "accept", content: requestedSchema.properties.answer ? { answer: 3 } : { name: "Ada" } },
  sampling: ({ maxTokens }) => ({
    role: "assistant",
    model: "m",
    content: { type: "text", text: `${maxTokens}` },
  }),
  roots: () => ({ roots: [{ uri: "file:///project" }] }),
};

withEachClient("questions of every kind reach the client", start, { answers }, async (client, weir) => {
  const call = client.call("demo");
  const attempt = await weir.claim("demo");
  await attempt.report(
    question({ key: "who", message: "Who?", schema: person }),
    question({ key: "how many", message: "How many?", schema: { type: "integer" } }),
    question({ key: "model", kind: "sampling", params: { messages: [], maxTokens: 9 } }),
    question({ key: "where", kind: "roots", park: true }),
  );
  const { questions } = await eventually(async () => {
    const job = await weir.job(attempt.id);
    return job.questions.every((each) => each.answered) && job;
  });
  assert.deepEqual(Object.fromEntries(questions.map(({ key, answer }) => [key, answer])), {
    who: { name: "Ada" },
    "how many": 3,
    model: answers.sampling({ maxTokens: 9 }),
    where: answers.roots(),
  });

  await (await weir.claim("demo")).report(question({ key: "sure", message: "Sure?", park: true }));
  assert.match(textOf(await call), /was canceled/);
});

withEachClient(
  "a question that the client cannot be asked does not hang the call",
  start,
  async (client, weir) => {
    const plain = client.call("demo");
    const first = await weir.claim("demo");
    await first.report(question({ key: "who", message: "Who is it for?", park: true }));
    assert.match(textOf(await plain), /answer to "Who is it for\?"/);
    assertHas(grantOf(await plain), { id: first.id, status: "waiting" });

    const sampling = client.call("demo").catch((error) => error);
    const second = await weir.claim("demo");
    await second.report(question({ key: "model", kind: "sampling", params: { messages: [], maxTokens: 9 } }));
    if (client.kind === "modern") {
      assert.equal((await sampling).code, -32021);
      await weir.jobWhen(second.id, "canceled");
    } else {
      const { model } = await eventually(async () => (await second.report()).answers);
      assert.equal(model.error.code, -32021);
      await second.complete("did without");
      assert.equal(textOf(await sampling), '"did without"');
    }
  },
);

onEachStore(
  "a dropped legacy call goes on, and resumes with nothing lost or repeated",
  { types },
  async (weir) => {
    const client = await RawClient.session(await weir.asUser("alice"));
    const { stream } = await client.open("tools/call", { name: "demo", _meta: { progressToken: "p" } });
    const attempt = await weir.claim("demo");
    await attempt.report(progress({ percent: 50 }), ...range(1, 3).map(log));
    await stream.until(() => stream.events.length === 4);
    stream.close();
    assertHas(stream.frames[0], { data: "" });
    const cut = stream.frames.find((frame) => frame.data && JSON.parse(frame.data).params.data === 2);

    await attempt.report(log(4));
    const { stream: rest } = await client.send("GET", undefined, { "last-event-id": cut.id });
    await attempt.complete("done");
    const messages = await rest.end();
    const logs = messages.filter(({ method }) => method === "notifications/message");
    assert.deepEqual(
      logs.map(({ params }) => params.data),
      [3, 4],
    );
    assertHas(messages.at(-1), { id: 2, error: undefined });
    const ids = [...stream.frames, ...rest.frames].map((frame) => frame.id);
    assert.equal(new Set(ids).size, ids.length);
    assert.equal((await client.send("GET", undefined, { "last-event-id": ids.at(-1) })).status, 204);

    const bob = await RawClient.session(await weir.asUser("bob"));
    const { stream: stolen } = await bob.send("GET", undefined, { "last-event-id": cut.id });
    assert.equal(problemOf((await stolen.end()).at(-1).result).status, 404);
    assertRpcError(await client.send("GET", undefined, { "last-event-id": "nonsense" }), 400, -32600);
  },
);

onEachStore("a cancel finds its own session's request, which gets no response", { types }, async (weir) => {
  const alice = await weir.asUser("alice");
  const [one, other] = [await RawClient.session(alice), await RawClient.session(alice)];
  const { stream } = await one.open("tools/call", { name: "demo" });
  const first = await weir.claim("demo");
  await other.open("tools/call", { name: "demo" });
  const second = await weir.claim("demo");

  const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 2 } };
  assert.equal((await one.send("POST", cancel)).status, 202);
  assert.deepEqual(await stream.end(), []);
  assert.equal((await weir.job(first.id)).status, "canceled");
  assert.equal((await weir.job(second.id)).status, "running");
});

test("numbers keep their exact value on the way in and out", async (t) => {
  const weir = await start(t);
  const exact = '{"n":12345678901234567890123,"price":1.10}';
  const body = `\uFEFF{"jsonrpc":"2.0",\r\n"id":1,"method":"tools/call","params":{"name":"demo","arguments":${exact}}}`;
  const reply = weir.post("/mcp", body);
  const attempt = await weir.claim("demo");
  assert.ok((await weir.get(`/v1/jobs/${attempt.id}`)).text.includes(exact));
  await attempt.report(`{"type":"job.completed","data":${exact}}`);
  assert.ok((await reply).text.includes(`"structuredContent":${exact}`));
});

test("a flood of progress is throttled, and logs that a type hides stay hidden", async (t) => {
  const weir = await startWeir(t, { types: { demo: { public: true, hide: ["job.log"] } } });
  const client = await connect(t, weir, "sdk");
  const seen = [];
  const began = Date.now();
  const call = client.call("demo", {}, { onprogress: ({ progress }) => seen.push(progress) });
  const attempt = await weir.claim("demo");
  for (const done of range(1, 200)) await attempt.report(progress({ done, total: 200 }), log("secret"));
  await eventually(() => seen.at(-1) === 200);
  await attempt.complete();
  await call;
  assert.ok(seen.length <= Math.min(100, 1 + (Date.now() - began) / 40), `${seen.length} notifications`);
  assert.deepEqual(client.heard("notifications/message"), []);
});

import {
  assert,
  assertHas,
  assertProblem,
  assertStatus,
  dataOf,
  keys,
  log,
  progress,
  RawSocket,
  requestText,
  sleep,
  startWeir,
  test,
} from "../support/index.mjs";

const types = { demo: {} };
const authorized = { Authorization: `Bearer ${keys.admin}` };
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const submission = (input) => `{"type":"demo","user":"alice","input":${input}}`;

test("a bad submission is refused, naming the cause, and stores nothing", async (t) => {
  const weir = await startWeir(t, { types });
  const good = { type: "demo", user: "alice" };
  for (const [body, ...problem] of [
    ['{"type":"demo",', 400, "invalid_json", /byte 15/],
    [submission("NaN"), 400, "invalid_json"],
    [`${submission(1)} trailing`, 400, "invalid_json"],
    [Buffer.from(submission('"caf\xe9"'), "latin1"), 400, "invalid_json"],
    ["[]", 400, "invalid_request", /object/],
    [{ user: "alice" }, 400, "invalid_request", /`type`/],
    [{ type: "demo" }, 400, "invalid_request", /`user`/],
    [{ ...good, user: 7 }, 400, "invalid_request", /`user`/],
    [{ ...good, user: "a\nb" }, 400, "invalid_request", /`user`/],
    [{ ...good, ref: "x".repeat(1000) }, 400, "invalid_request", /`ref`/],
    [{ ...good, priority: "urgent" }, 400, "invalid_request", /`priority`.*high/],
    [{ ...good, inptu: {} }, 400, "invalid_request", /inptu/],
    [{ ...good, type: "dmeo" }, 404, "unknown_type", /dmeo/],
    [submission(nested(200)), 400, "too_deep"],
    [submission(nested(1_000_000)), 400, "too_deep"],
  ]) {
    assertProblem(await weir.post("/v1/jobs", body), ...problem);
  }
  assert.deepEqual(await weir.jobs(), []);
  assertStatus(await weir.post("/v1/jobs", submission(nested(120))), 201);
});

test("input that fails the type's schema is refused, naming the field", async (t) => {
  const person = {
    type: "object",
    required: ["name"],
    properties: { budget: { type: "number", minimum: 0 } },
  };
  const input_schema = { type: "object", properties: { people: { type: "array", items: person } } };
  const weir = await startWeir(t, { types: { demo: { input_schema } } });
  for (const [input, detail] of [
    [{ people: [{ name: "Ann", budget: -1 }] }, /budget/],
    [{ people: [{}] }, /name/],
    ["text", /object/],
  ]) {
    assertProblem(
      await weir.post("/v1/jobs", { type: "demo", user: "alice", input }),
      422,
      "invalid_input",
      detail,
    );
  }
  await weir.submit("demo", { input: { people: [{ name: "Ann", budget: 20 }] } });
});

test("bad claims, reports and token requests are refused by name", async (t) => {
  const weir = await startWeir(t, { types });
  for (const [path, body, detail] of [
    ["/v1/claims", {}, /types/],
    ["/v1/claims", { types: "demo" }, /types/],
    ["/v1/claims", { types: ["demo"], max: 0 }, /max/],
    ["/v1/claims", { types: ["demo"], wait_ms: -1 }, /wait_ms/],
    ["/v1/tokens", {}, /user/],
    ["/v1/tokens", { user: "alice", ttl_ms: "1h" }, /ttl_ms/],
  ]) {
    assertProblem(await weir.post(path, body), 400, "invalid_request", detail);
  }
  const attempt = await weir.begin("demo");
  assertProblem(await attempt.send([`{"type":"job.log","data":${nested(200)}}`]), 400, "too_deep", /line 1/);
  const tooLong = await attempt.send([progress({ message: "x".repeat(5000) })]);
  assertHas(assertProblem(tooLong, 413, "too_large"), { limit: "limits.progress_bytes" });
});

test("JSON saved on Windows reads like clean JSON", async (t) => {
  const weir = await startWeir(t);
  const saved = (value) => `\ufeff${JSON.stringify(value, null, 2).replaceAll("\n", "\r\n")}\r\n`;
  assertHas(assertStatus(await weir.put("/v1/types/demo", saved({ attempts: 2 })), 200), { attempts: 2 });
  assertStatus(await weir.post("/v1/jobs", saved({ type: "demo", user: "alice", input: { a: [1] } })), 201);
  const attempt = await weir.claim("demo");
  assert.deepEqual(attempt.job.input, { a: [1] });
  assertStatus(
    await attempt.send(`\ufeff${JSON.stringify(log("a"))}\r\n\r\n${JSON.stringify(log("b"))}`),
    200,
  );
  assert.deepEqual(dataOf(await weir.events(attempt.id), "job.log"), ["a", "b"]);
});

test("an oversized body is refused before it is sent, or as soon as its chunks pass the limit", async (t) => {
  const weir = await startWeir(t, { types });
  const announced = await RawSocket.open(t, weir.url);
  await announced.write(requestText("POST", "/v1/jobs", { ...authorized, "Content-Length": 2 ** 30 }));
  const chunked = await RawSocket.open(t, weir.url);
  await chunked.write(
    requestText("POST", "/v1/jobs", {
      ...authorized,
      "Content-Length": null,
      "Transfer-Encoding": "chunked",
    }),
  );
  for (let mebibytes = 0; mebibytes < 17; mebibytes++)
    await chunked.write(`100000\r\n${" ".repeat(2 ** 20)}\r\n`);
  for (const raw of [announced, chunked]) await raw.received(/^HTTP\/1.1 413 .*limits\.request_bytes/s);
  await weir.submit("demo");
});

test("a request sent a byte at a time is cut off with a 408, while others are served", async (t) => {
  const weir = await startWeir(t, { types, settings: { "net.read_timeout": "2s" } });
  const request = requestText("POST", "/v1/jobs", authorized, submission(`"${"x".repeat(500)}"`));
  const dribbleFrom = async (start) => {
    const raw = await RawSocket.open(t, weir.url);
    await raw.write(request.slice(0, start));
    for (let next = start; raw.text === "" && !raw.closed; next++) {
      await raw.write(request[next]);
      await sleep(200);
    }
    assert.match(await raw.end(), /^HTTP\/1.1 408 /);
  };
  await Promise.all([dribbleFrom(1), dribbleFrom(request.indexOf("{")), weir.submit("demo")]);
  assert.equal((await weir.jobs()).length, 1);
});

test("what is not HTTP, or is cut short, gets an error and does no harm", async (t) => {
  const weir = await startWeir(t, { types });
  for (const text of [
    "hello\r\n\r\n",
    requestText("GET", "/v1/jobs/%zz", authorized),
    requestText("GET", "/healthz", { Cookie: "x".repeat(200_000) }),
    requestText("POST", "/v1/jobs", { ...authorized, "Content-Length": -1 }),
  ]) {
    const raw = await RawSocket.open(t, weir.url);
    await raw.write(text);
    await raw.received(/^HTTP\/1.1 (400|431) /);
  }
  const cut = await RawSocket.open(t, weir.url);
  cut.socket.end(requestText("POST", "/v1/jobs", { ...authorized, "Content-Length": 500 }, submission(1)));
  await cut.end();
  assert.deepEqual(await weir.jobs(), []);
});

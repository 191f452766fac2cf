// Input far past each limit on size, sent to a replica that cannot take more than 256 MiB.
import {
  assert,
  keys,
  log,
  ndjson,
  progress,
  range,
  RawSocket,
  requestText,
  startWeir,
  test,
} from "../support/index.mjs";

const MiB = 2 ** 20;
const capped = {
  launcher: ["prlimit", `--data=${256 * MiB}`],
  args: ["--threads", "2"],
  types: { demo: {} },
};
const text = (bytes) => "x".repeat(bytes);
const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);

test("input past each limit is refused by name, and the replica goes on", async (t) => {
  const weir = await startWeir(t, capped);
  const attempt = await weir.begin("demo");
  const job = (fields) => weir.post("/v1/jobs", { type: "demo", user: "alice", ...fields });
  const cases = [
    [() => job({ input: text(9 * MiB) }), 413, /limits\.input_bytes/],
    [() => job({ user: text(MiB) }), 400, /user/],
    [() => weir.post("/v1/jobs", `{"type":"demo","input":${nested(4 * MiB)}}`), 400, /limits\.json_depth/],
    [() => attempt.send([log(text(9 * MiB))]), 413, /limits\.event_bytes/],
    [() => attempt.send([progress({ message: text(9 * MiB) })]), 413, /limits\.progress_bytes/],
    [() => attempt.send(ndjson([`{"type":"job.log","data":${nested(4 * MiB)}}`])), 400, /limits\.json_depth/],
    [
      () => weir.post("/v1/bulk/jobs", `{"jobs":[${"0,".repeat(7 * MiB)}0]}`),
      400,
      /jobs has more than 500000 items/,
    ],
    [() => weir.post("/v1/claims", `{"types":[${'"",'.repeat(5 * MiB)}""]}`), 400, /more than 500000 items/],
    [() => weir.post("/v1/jobs", `{${'"":0,'.repeat(3 * MiB)}"":0}`), 400, /more than 500000 items/],
    [() => weir.post("/mcp", `[${"0,".repeat(7 * MiB)}0]`), 400, /batch has more than 500000 items/],
    [() => attempt.send('{"type":"job.log"}\n'.repeat(800_000)), 413, /lines/],
    [() => weir.post("/mcp", nested(4 * MiB)), 400, /deep/],
  ];
  for (const [send, status, cause] of cases) {
    const reply = await send();
    assert.equal(reply.status, status, `${send}: ${reply.text}`);
    assert.match(reply.text, cause);
    assert.ok(reply.text.length < 1000, `${send} is echoed`);
  }
  await attempt.complete();
});

const endless = {
  "a head": ["GET /healthz HTTP/1.1\r\nX-Padding: ", text(MiB), /^HTTP\/1.1 431/],
  "a body of a stated length": [
    requestText("POST", "/v1/jobs", { Authorization: `Bearer ${keys.admin}`, "Content-Length": 2 ** 40 }),
    text(MiB),
    /^HTTP\/1.1 413[^]*limits\.request_bytes/,
  ],
  "a body in chunks": [
    requestText("POST", "/v1/jobs", {
      Authorization: `Bearer ${keys.admin}`,
      "Content-Length": null,
      "Transfer-Encoding": "chunked",
    }),
    `${MiB.toString(16)}\r\n${text(MiB)}\r\n`,
    /^HTTP\/1.1 413[^]*limits\.request_bytes/,
  ],
};

for (const [what, [start, piece, refusal]] of Object.entries(endless)) {
  test(`${what} that has no end is refused while it is being sent`, async (t) => {
    const weir = await startWeir(t, capped);
    const client = await RawSocket.open(t, weir.url);
    await client.write(start);
    for (const _ of range(1, 1000)) if (!client.text) await client.write(piece);
    await client.received(refusal);
    await weir.submit("demo");
  });
}

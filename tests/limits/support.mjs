import { readFileSync } from "node:fs";
import {
  assert,
  assertStatus,
  eventually,
  RawSocket,
  requestText,
  sleep,
  startWeir,
} from "../support/index.mjs";

export const KiB = 1024;
export const MiB = 1024 * KiB;

/** Checks that a reply is a refusal that names `limit`, and gives the problem. */
export function assertRefused(reply, status, limit, { waitingHelps = true } = {}) {
  const problem = assertStatus(reply, status);
  assert.match(reply.headers["content-type"], /^application\/problem\+json/);
  assert.equal(problem.limit, limit);
  assert.match(problem.hint, /^[A-Z].*\.$/);
  assert.match(reply.headers["retry-after"] ?? "none", waitingHelps ? /^[1-9]\d*$/ : /^none$/);
  return problem;
}

/** Asks for a stream that should not be granted, and gives the reply. */
export async function askForStream(api, path, { query, headers } = {}) {
  const response = await api.open("GET", path, {
    query,
    headers: { accept: "text/event-stream", ...headers },
  });
  const reply = { request: `GET ${path}`, status: response.statusCode, headers: response.headers };
  if (reply.status === 200) {
    response.destroy();
    return reply;
  }
  const text = Buffer.concat(await response.toArray()).toString();
  return { ...reply, text, body: JSON.parse(text) };
}

/** Repeats a request until it is not a success, and gives that reply. */
export function firstRefusal(send) {
  return eventually(
    async () => {
      const replies = await Promise.all([send(), send(), send()]);
      return replies.find((reply) => reply.status >= 400);
    },
    { interval: 0 },
  );
}

/** Reports as a worker should: it pauses when asked, and sends a refused batch again. */
export async function reportPolitely(attempt, lines) {
  for (;;) {
    const reply = await attempt.send(lines);
    await sleep(reply.status === 429 ? 100 : assertStatus(reply, 200).pause_ms);
    if (reply.status === 200) return;
  }
}

/** A reader that takes the start of its stream and then nothing more. */
export async function stalledReader(t, api, path) {
  const raw = await RawSocket.open(t, api.url);
  const headers = { Accept: "text/event-stream", Authorization: `Bearer ${api.credential}` };
  const answered = new Promise((resolve) => raw.socket.once("data", () => resolve(raw.socket.pause())));
  await raw.write(requestText("GET", path, headers));
  await answered;
  assert.match(raw.text, /^HTTP\/1.1 200/);
  return raw;
}

export async function pin(weir, level) {
  return assertStatus(await weir.put("/v1/load", { level }), 200);
}

/** The lines of its log with this message. */
export function logged(weir, message) {
  const lines = weir.logs.split("\n").slice(0, -1);
  return lines.filter((line) => line.includes(`"${message}"`)).map((line) => JSON.parse(line));
}

/** Waits until the replica's last change of level was to this one, and gives that line of its log. */
export function levelReached(weir, level) {
  return eventually(() => {
    const change = logged(weir, "load level changed").at(-1);
    return change?.to === level && change;
  });
}

/** Sends SIGHUP, and waits until the new settings hold. */
export async function reload(weir, config) {
  const before = logged(weir, "settings reloaded").length;
  weir.reload(config);
  await eventually(() => logged(weir, "settings reloaded").length > before);
}

/** The process's own memory: what is resident, less the pages of files. */
export function memoryOf(weir) {
  return KiB * Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${weir.process.pid}/status`, "utf8"))[1]);
}

/** Two replicas on one store, with no balancer, so that a test chooses where each request goes. */
export function startPair(t, store, options = {}) {
  return Promise.all([1, 2].map(() => startWeir(t, { ...options, store: store.url })));
}

// Forty users who submit jobs in waves, follow them, and sometimes cancel, answer, stall or walk away.
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

const { WEIR_URL, WEIR_KEY } = process.env;
const shares = { buildReport: 20, syncContacts: 12, exportLedger: 3, approveRefund: 4, streamLogs: 1 };
const types = Object.entries(shares).flatMap(([type, share]) => Array(share).fill(type));
const tenants = ["acme", "globex", "initech"];
const oneIn = (count) => randomInt(count) === 0;

async function post(key, path, body = {}) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  const response = await fetch(WEIR_URL + path, { method: "POST", headers, body: JSON.stringify(body) });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

/** Reads a stream until it ends or `patience` runs out, dawdling for `delay` after each piece. */
async function read(token, path, patience, delay) {
  const headers = { authorization: `Bearer ${token}`, accept: "text/event-stream" };
  try {
    const { body } = await fetch(WEIR_URL + path, { headers, signal: AbortSignal.timeout(patience) });
    for (const pieces = body.getReader(); !(await pieces.read()).done;) await sleep(delay);
  } catch (error) {
    if (error.name !== "TimeoutError" && error.name !== "AbortError") throw error;
  }
}

async function intervene(token, { id, type }) {
  await sleep(randomInt(1000, 8000));
  if (type === "approveRefund")
    await post(token, `/v1/jobs/${id}/input`, { key: "approval", data: !oneIn(4) });
  else if (oneIn(8)) await post(token, `/v1/jobs/${id}/cancel`);
}

async function visit(user, tenant) {
  const { token } = await post(WEIR_KEY, "/v1/tokens", { user, tenant });
  const job = await post(token, "/v1/jobs", { type: types[randomInt(types.length)] });
  // A user with many tabs goes past the limit on streams.
  const tabs = Array.from({ length: oneIn(10) ? 4 : 1 }, () => `/v1/jobs/${job.id}/events`);
  await Promise.all([
    ...tabs.map((path) => read(token, path, oneIn(6) ? 2000 : 30_000, oneIn(6) ? 1500 : 0)),
    read(token, "/v1/users/me/events", randomInt(5000, 15_000), 0),
    intervene(token, job),
  ]);
}

for (let number = 1; number <= 40; number++) {
  void (async () => {
    for (await sleep(randomInt(3000)); ;) {
      await visit(`user-${number}`, tenants[number % tenants.length]).catch(({ message }) =>
        console.error(message),
      );
      const inLull = Date.now() % 60_000 > 35_000;
      await sleep(randomInt(inLull ? 20_000 : 2000));
    }
  })();
}

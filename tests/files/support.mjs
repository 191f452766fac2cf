import { createHash } from "node:crypto";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import {
  assertStatus,
  defer,
  eventually,
  startPostgresDatabase,
  startRedis,
  startSharedStore,
  startWeir,
  tempFolder,
  test,
} from "../support/index.mjs";
import { filesIn, startS3 } from "../support/s3.mjs";

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
export const pathOf = (id, name, list = "files") => `/v1/jobs/${id}/${list}/${encodeURIComponent(name)}`;

export const putFile = (attempt, name, body, type) =>
  attempt.api.put(pathOf(attempt.id, name), body, { "weir-lease": attempt.lease, "content-type": type });

export const postFile = (api, body, query = { user: "alice" }) =>
  api.request("POST", "/v1/files", { body, query, headers: { "content-type": undefined } });
export const upload = async (...args) => assertStatus(await postFile(...args), 201).id;

export async function download(api, path, headers) {
  const response = await api.open("GET", path, { headers });
  return { status: response.statusCode, headers: response.headers, bytes: await buffer(response) };
}

/** Sends the head of a file of `size` bytes. The test writes the rest; `status` is a promise of the reply's. */
export function beginFile(t, attempt, name, size) {
  const { url, credential } = attempt.api;
  const headers = {
    authorization: `Bearer ${credential}`,
    "weir-lease": attempt.lease,
    "content-length": size,
    expect: "100-continue",
  };
  const request = http.request(url + pathOf(attempt.id, name), { method: "PUT", headers, agent: false });
  request.status = new Promise((resolve) => {
    request.on("response", (response) => resolve(response.resume().statusCode));
    request.on("error", (error) => resolve(error.code));
  });
  request.flushHeaders();
  defer(t, () => request.destroy());
  return request;
}

async function withFolder(t, startStore) {
  const folder = tempFolder(t);
  return {
    store: (await startStore(t)).url,
    settings: { "files.store": folder },
    stored: () => filesIn(folder),
  };
}

const setUps = {
  "SQLite and its folder": async () => ({}),
  "Redis and a folder": (t) => withFolder(t, startRedis),
  "PostgreSQL and a folder": (t) => withFolder(t, startPostgresDatabase),
  "a shared store and S3": async (t) => ({ store: (await startSharedStore(t)).url, ...(await startS3(t)) }),
};

/** Runs a test on each file store. Its server gains `stored()`, the names there, and `holds(count)`, which waits. */
export function onEachFileStore(name, ...rest) {
  const body = rest.pop();
  const { settings, types, timeout = 120_000 } = rest[0] ?? {};
  return test(name, { timeout: Infinity }, async (parent) => {
    for (const [label, setUp] of Object.entries(setUps)) {
      await parent.test(label, { timeout }, async (t) => {
        const place = await setUp(t);
        const weir = await startWeir(t, {
          types: { demo: { public: true, lease_ms: 600_000 }, ...types },
          ...(place.store && { store: place.store }),
          settings: { ...place.settings, ...settings },
        });
        weir.stored = place.stored ?? (() => filesIn(`${weir.folder}/weir.db.files`));
        weir.holds = (count) => eventually(() => weir.stored().length === count);
        await body(weir, t);
      });
    }
  });
}

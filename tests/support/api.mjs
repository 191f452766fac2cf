import http from "node:http";
import { text as readText } from "node:stream/consumers";
import { assertStatus } from "./assertions.mjs";
import { finalTypes, Reader } from "./reader.mjs";
import { defer, eventually, patience } from "./test.mjs";

const mediaTypes = { sse: "text/event-stream", ndjson: "application/x-ndjson" };
const isBytes = (body) => typeof body === "string" || Buffer.isBuffer(body);
const defined = (object = {}) => Object.entries(object).filter(([, value]) => value !== undefined);

/** A report's body. Each line is an event, or its text. */
export const ndjson = (lines) =>
  lines.map((line) => `${isBytes(line) ? line : JSON.stringify(line)}\n`).join("");
export const log = (data) => ({ type: "job.log", data });
export const progress = (data) => ({ type: "job.progress", data });
export const partial = (data) => ({ type: "job.partial_result", data });
export const completed = (data = null) => ({ type: "job.completed", data });
export const failed = (data) => ({ type: "job.failed", data });
export const question = (data) => ({ type: "job.input_required", data });

/**
 * The REST API, called with one credential. The HTTP verbs give `{status, headers, text, body}` whatever
 * the status. The methods after them insist on success, and give the body.
 */
export class Api {
  #t;
  #agent = new http.Agent({ keepAlive: true });

  constructor(t, url, credential) {
    this.#t = t;
    this.url = url;
    this.credential = credential;
    defer(t, () => this.#agent.destroy());
  }

  /** The same server, with another key or token, or none. */
  as(credential) {
    return new Api(this.#t, this.url, credential);
  }

  /** Gives the response as soon as its head is in. A string or Buffer `body` is sent as it is. */
  open(method, path, { body, query, headers } = {}) {
    const search = new URLSearchParams(defined(query)).toString();
    const allHeaders = {
      authorization: this.credential && `Bearer ${this.credential}`,
      "content-type": body === undefined ? undefined : "application/json",
      ...headers,
    };
    const options = { method, headers: Object.fromEntries(defined(allHeaders)), agent: this.#agent };
    return new Promise((resolve, reject) => {
      http
        .request(`${this.url}${path}${search && `?${search}`}`, options, resolve)
        .on("error", reject)
        .end(body === undefined || isBytes(body) ? body : JSON.stringify(body));
    });
  }

  async request(method, path, options) {
    return readReply(await this.open(method, path, options), `${method} ${path}`);
  }

  get(path, query, headers) {
    return this.request("GET", path, { query, headers });
  }

  post(path, body, headers) {
    return this.request("POST", path, { body, headers });
  }

  put(path, body, headers) {
    return this.request("PUT", path, { body, headers });
  }

  delete(path, query) {
    return this.request("DELETE", path, { query });
  }

  async declare(name, definition = {}) {
    return assertStatus(await this.put(`/v1/types/${name}`, definition), 200);
  }

  /** The user is alice, unless `fields` says otherwise. With a token, pass `user: undefined` or its own. */
  async submit(type, fields = {}) {
    return assertStatus(await this.post("/v1/jobs", { type, user: "alice", ...fields }), 201);
  }

  async job(id) {
    return assertStatus(await this.get(`/v1/jobs/${id}`), 200);
  }

  /** Waits until the job has this status, and gives it. */
  jobWhen(id, status) {
    return eventually(async () => {
      const job = await this.job(id);
      if (job.status !== status) throw new Error(`the job is ${job.status}, not ${status}`);
      return job;
    });
  }

  async jobs(query) {
    return assertStatus(await this.get("/v1/jobs", query), 200).jobs;
  }

  async cancel(id) {
    return assertStatus(await this.post(`/v1/jobs/${id}/cancel`), 200);
  }

  async token(user, fields = {}) {
    return assertStatus(await this.post("/v1/tokens", { user, ...fields }), 200).token;
  }

  /** The same server, with a new token for `user`. */
  async asUser(user, fields) {
    return this.as(await this.token(user, fields));
  }

  /** One claim request; gives an Attempt for each job that it got. */
  async claims(types, fields = {}) {
    const { claims } = assertStatus(await this.post("/v1/claims", { types: [types].flat(), ...fields }), 200);
    return claims.map((claim) => new Attempt(this, claim));
  }

  /** Waits for one job of this type or these types. */
  claim(types, fields = {}) {
    return eventually(async () => (await this.claims(types, { wait_ms: patience / 2, ...fields }))[0]);
  }

  /** Submits a job that starts at once, and gives its Attempt. */
  async begin(type, fields = {}) {
    const { lease, ...job } = await this.submit(type, { ...fields, claim: true });
    return new Attempt(this, { job, lease });
  }

  /** All that is stored of a job's events by now, read in pages. */
  async events(id, query = {}) {
    const events = [];
    for (let { after } = query; ;) {
      const reply = await this.get(`/v1/jobs/${id}/events`, { ...query, after });
      if (reply.status === 204) return events;
      const page = assertStatus(reply, 200);
      if (page.cursor === after && !page.events.some(({ type }) => finalTypes.includes(type))) return events;
      events.push(...page.events);
      if (page.done) return events;
      after = page.cursor;
    }
  }

  /** Opens a stream, which must be granted, and gives its Reader. `format` is sse or ndjson. */
  async stream(path, { format = "sse", query, headers } = {}) {
    const response = await this.open("GET", path, {
      query,
      headers: { accept: mediaTypes[format], ...headers },
    });
    if (response.statusCode !== 200) assertStatus(await readReply(response, `GET ${path}`), 200);
    return new Reader(response);
  }

  watch(id, options) {
    return this.stream(`/v1/jobs/${id}/events`, options);
  }

  watchUser(user, options) {
    return this.stream(`/v1/users/${encodeURIComponent(user)}/events`, options);
  }
}

async function readReply(response, request) {
  const { statusCode: status, headers } = response;
  const text = await readText(response);
  const isJson = text !== "" && /^application\/(problem\+)?json/.test(headers["content-type"]);
  return { request, status, headers, text, body: isJson ? JSON.parse(text) : undefined };
}

/** A claimed job, which the test works by hand. Nothing renews its lease but the test's own reports. */
export class Attempt {
  constructor(api, { job, lease, lease_ms }) {
    Object.assign(this, { api, id: job.id, job, lease, lease_ms });
  }

  /** The same attempt, reporting through another replica or credential. */
  through(api) {
    return new Attempt(api, this);
  }

  /** Sends one report, and gives the reply whatever its status. `lines` may also be the whole body. */
  send(lines, { batch } = {}) {
    const headers = { "content-type": mediaTypes.ndjson, "weir-lease": this.lease, "weir-batch": batch };
    return this.api.post(`/v1/jobs/${this.id}/events`, isBytes(lines) ? lines : ndjson(lines), headers);
  }

  /** Sends one report, which must be accepted. With no events it is a heartbeat. */
  async report(...events) {
    return assertStatus(await this.send(events), 200);
  }

  complete(result) {
    return this.report(completed(result));
  }

  fail(message, fields) {
    return this.report(failed({ message, ...fields }));
  }

  release() {
    return this.api.post(`/v1/jobs/${this.id}/release`, undefined, { "weir-lease": this.lease });
  }
}

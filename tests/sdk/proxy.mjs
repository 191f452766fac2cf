import http from "node:http";
import { buffer } from "node:stream/consumers";
import { serveHttp } from "../support/index.mjs";

const jobsClaimedIn = (lines) =>
  lines
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).body?.claims ?? [])
    .map(({ job }) => job.id);

/** A reverse proxy that records what passes, and misbehaves as told. */
export class Proxy {
  /** Weir's URL. */
  target;
  /** `{method, path, query, headers, body, at, isStream, isReport, batch, bulk, status, open}` for each request so far. */
  requests = [];
  /** Holds each reply until it has ended, as some corporate proxies do. */
  buffering = false;
  /** May answer a request in Weir's place, and then gives true. */
  intercept = () => false;
  /** Awaited once a request has taken effect, before its reply is passed on. */
  beforeReply = () => {};
  #down = false;
  #loseReply;
  #passing = new Set();

  static async start(t, target) {
    const proxy = Object.assign(new Proxy(), { target });
    proxy.url = await serveHttp(t, (request, response) => {
      proxy.#forward(request, response).catch(() => response.destroy());
    });
    return proxy;
  }

  get streams() {
    return this.requests.filter(({ isStream }) => isStream);
  }

  get reports() {
    return this.requests.filter(({ isReport }) => isReport);
  }

  /** Cuts every connection, and each new one until `restore`. */
  drop() {
    this.#down = true;
    for (const { response } of this.#passing) response.destroy();
  }

  restore() {
    this.#down = false;
  }

  /** Leaves the open streams open, with nothing more to come, as when a NAT forgets them. */
  stall() {
    for (const { isStream, reply, response } of this.#passing) if (isStream) reply?.unpipe(response);
  }

  /** Lets the next matching request take effect, and cuts its reply. */
  loseReplyTo(matches) {
    this.#loseReply = matches;
  }

  /**
   * Gives a matcher for the requests whose ends bring new jobs, and notes their ids in `claimed`.
   * Not every claim does, even with jobs waiting: an end that is slow to be stored frees no slot.
   */
  watchClaims() {
    this.buffering = true;
    return ({ claimed }) => claimed?.length > 0;
  }

  async #forward(request, response) {
    const { method, url, headers } = request;
    const { pathname: path, searchParams: query } = new URL(url, this.url);
    const body = await buffer(request);
    if (this.#down) return response.destroy();
    const isStream = method === "GET" && headers.accept === "application/x-ndjson";
    const bulk = method === "POST" && path.startsWith("/v1/bulk/") ? JSON.parse(body) : undefined;
    const seen = {
      method,
      path,
      query,
      headers,
      body: `${body}`,
      at: Date.now(),
      isStream,
      isReport: method === "POST" && (path.endsWith("/events") || path === "/v1/bulk/reports"),
      // Of its first report, however that travels.
      batch: headers["weir-batch"] ?? bulk?.reports?.[0].batch?.toString(),
      bulk,
      open: true,
    };
    this.requests.push(seen);
    const passage = { isStream, response };
    this.#passing.add(passage);
    response.on("close", () => {
      seen.open = false;
      this.#passing.delete(passage);
    });
    if (this.intercept(seen, response)) return;

    const upstream = http.request(this.target + url, { method, headers }).end(body);
    response.on("close", () => response.writableFinished || upstream.destroy());
    const reply = await new Promise((resolve, reject) =>
      upstream.on("response", resolve).on("error", reject),
    );
    seen.status = reply.statusCode;
    const whole = this.buffering && (await buffer(reply));
    if (whole && bulk?.claim) seen.claimed = jobsClaimedIn(`${whole}`);
    if (this.#loseReply?.(seen)) {
      this.#loseReply = undefined;
      return response.destroy();
    }
    await this.beforeReply(seen);
    response.writeHead(reply.statusCode, reply.headers);
    if (whole) return response.end(whole);
    passage.reply = reply;
    reply.on("error", () => response.destroy()).pipe(response);
  }
}

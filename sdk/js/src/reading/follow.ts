import type { Connection } from "../connection.js";
import { isTransient, NetworkError, Silence, WeirError } from "../errors.js";
import type { Exchange } from "../exchange.js";
import { isFinal, type JobEvent, type Notice, type Page } from "../types.js";
import { backoff, jitter, sleep } from "../waiting.js";

export type LinkState = "connecting" | "live" | "reconnecting" | "polling" | "ended";

/** How events are reaching the reader, and why, when that is not live. */
export interface Link {
  state: LinkState;
  reason?: "network" | "draining" | "overloaded" | "limited" | "silent";
}

export interface Timing {
  /** How long a new stream may take to say `system.ready` before polling takes over. */
  readyTimeoutMs: number;
  /** How long to poll before trying a stream again. It doubles, up to two minutes, while streams keep failing. */
  streamAgainMs: number;
}

export const defaultTiming: Timing = { readyTimeoutMs: 5000, streamAgainMs: 5000 };

export interface FollowOptions {
  path: string;
  after?: string;
  signal: AbortSignal;
  onLink: (link: Link) => void;
  /** Called when a reader that came without a cursor has been given one. */
  onPosition?: () => void;
}

const defaultKeepAliveMs = 15_000;
const longestPollingMs = 120_000;

/** Reads one job's or one user's events from a cursor, by stream when it can and by polling when it must. */
export class Follower {
  #cursor: string | undefined;
  #done = false;
  #failures = 0;
  #fallbacks = 0;
  #polling: { link: Link; until: number } | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly timing: Timing,
    private readonly options: FollowOptions,
  ) {
    this.#cursor = options.after;
  }

  /** A user's events never end. A job's end with its final one. */
  async *events(endsWithJob: boolean): AsyncGenerator<JobEvent> {
    while (!this.#done) {
      let pause: number;
      try {
        const polling = this.#polling && performance.now() < this.#polling.until ? this.#polling : undefined;
        pause = yield* polling ? this.#poll(polling.link) : this.#stream(endsWithJob);
      } catch (error) {
        if (this.options.signal.aborted || !isTransient(error)) throw error;
        pause = this.#recover(error);
      }
      if (!this.#done && pause > 0) await sleep(pause, this.options.signal);
    }
  }

  // Like #poll, it returns how long to wait before the next request.
  async *#stream(endsWithJob: boolean): AsyncGenerator<JobEvent, number> {
    const { path, signal } = this.options;
    let exchange: Exchange | undefined;
    try {
      exchange = await this.connection.open({
        path,
        query: { after: this.#cursor },
        headers: { accept: "application/x-ndjson" },
        timeoutMs: this.timing.readyTimeoutMs,
        signal,
      });
      this.#done = exchange.status === 204;
      for await (const event of parseLines(exchange)) {
        this.#moveTo(event.id);
        switch (event.type) {
          case "system.ready":
            exchange.timeoutMs =
              2 * (event.data.keepalive_ms ?? defaultKeepAliveMs) + this.timing.readyTimeoutMs;
            if (exchange.openEnded) this.#goLive();
            break;
          case "system.overloaded":
          case "system.limited":
            this.#fallBack(event.type === "system.limited" ? "limited" : "overloaded");
            return jitter(event.data.poll_ms ?? 1000);
          case "system.draining":
            this.options.onLink({ state: "reconnecting", reason: "draining" });
            return jitter(event.data.poll_ms ?? 1000);
          case "system.token_expired":
            this.connection.expireToken();
            return 0;
          default:
            yield event;
            this.#done = endsWithJob && isFinal(event);
            if (this.#done) return 0;
        }
      }
      return backoff(1); // Weir closes old streams so that they spread over its replicas.
    } catch (error) {
      if (!(error instanceof Silence)) throw error;
      this.#fallBack("silent");
      return 0;
    } finally {
      exchange?.close();
    }
  }

  // Polls are not held open: a browser has only six connections to a host for all its tabs.
  async *#poll(link: Link): AsyncGenerator<JobEvent, number> {
    const { path, signal } = this.options;
    const page = await this.connection.once<Page>({ path, query: { after: this.#cursor }, signal });
    this.#failures = 0;
    this.options.onLink(link);
    this.#moveTo(page.cursor);
    yield* page.events;
    this.#done = page.done;
    return jitter(page.poll_ms);
  }

  #moveTo(cursor: string | undefined): void {
    if (!cursor) return;
    const first = this.#cursor === undefined;
    this.#cursor = cursor;
    if (first) this.options.onPosition?.();
  }

  #goLive(): void {
    this.#failures = this.#fallbacks = 0;
    this.#polling = undefined;
    this.options.onLink({ state: "live" });
  }

  #fallBack(reason: Link["reason"], atLeastMs = 0): void {
    const spell = Math.min(this.timing.streamAgainMs * 2 ** this.#fallbacks++, longestPollingMs);
    const link: Link = { state: "polling", reason };
    this.#polling = { link, until: performance.now() + jitter(spell) + atLeastMs };
    this.options.onLink(link);
  }

  #recover(error: NetworkError | WeirError): number {
    const pause = backoff(++this.#failures, error);
    if (error instanceof WeirError && error.status === 429) this.#fallBack("limited", pause);
    else if (error instanceof WeirError && error.code === "overloaded") this.#fallBack("overloaded", pause);
    else this.options.onLink({ state: "reconnecting", reason: "network" });
    return pause;
  }
}

async function* parseLines(exchange: Exchange): AsyncGenerator<JobEvent | Notice> {
  for await (const lines of exchange.lines()) for (const line of lines) yield exchange.parse(line);
}

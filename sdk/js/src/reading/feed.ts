import type { Connection } from "../connection.js";
import { claimsOf } from "../token.js";
import { isFinal, type JobEvent } from "../types.js";
import { Follower, type Link, type Timing } from "./follow.js";
import { shareAmongTabs } from "./tabs.js";

/** An event, and the id of the lossless event of the same job that the feed saw before it. */
export interface Chained {
  event: JobEvent;
  previous: string | undefined;
}

export type FeedMessage =
  | ({ kind: "event" } & Chained)
  | { kind: "link"; link: Link }
  /** The feed started afresh, and may have missed events. */
  | { kind: "restart" };

export interface Subscriber {
  job: string;
  receive: (message: FeedMessage) => void;
  fail: (error: unknown) => void;
}

/** Names the user whose one stream can serve this connection's watches. Keys and one-job tokens have none. */
export async function feedName(connection: Connection): Promise<string | undefined> {
  const { sub, tenant, job } = claimsOf(await connection.credential());
  return sub && !job ? JSON.stringify(["weir", connection.url, tenant, sub]) : undefined;
}

/** A user's stream, shared by every watch on the page and, where the browser allows, by every tab. */
export class Feed {
  static readonly #open = new WeakMap<Connection, Feed>();
  readonly #subscribers = new Set<Subscriber>();
  readonly #stop = new AbortController();
  #link: Link = { state: "connecting" };

  /** Gives the way to leave. The stream closes with its last subscriber. */
  static subscribe(connection: Connection, timing: Timing, name: string, subscriber: Subscriber): () => void {
    const current = Feed.#open.get(connection);
    const feed =
      current?.name === name && !current.#stop.signal.aborted ? current : new Feed(connection, timing, name);
    Feed.#open.set(connection, feed);
    feed.#subscribers.add(subscriber);
    subscriber.receive({ kind: "link", link: feed.#link });
    return () => {
      feed.#subscribers.delete(subscriber);
      if (feed.#subscribers.size === 0) feed.#stop.abort();
    };
  }

  private constructor(
    private readonly connection: Connection,
    private readonly timing: Timing,
    private readonly name: string,
  ) {
    shareAmongTabs<FeedMessage>(name, this.#stop.signal, {
      produce: (publish, signal) => this.#read(publish, signal),
      consume: (message) => this.#dispatch(message),
      summary: () => ({ kind: "link", link: this.#link }),
      onJoin: () => this.#dispatch({ kind: "restart" }),
    }).catch((error: unknown) => {
      this.#stop.abort();
      for (const subscriber of this.#subscribers) subscriber.fail(error);
    });
  }

  async #read(publish: (message: FeedMessage) => void, signal: AbortSignal): Promise<void> {
    const newest = new Map<string, string>(); // Of unfinished jobs only.
    const restart = (): void => {
      newest.clear();
      publish({ kind: "restart" });
    };
    const follower = new Follower(this.connection, this.timing, {
      path: "/v1/users/me/events",
      signal,
      onLink: (link) => publish({ kind: "link", link }),
      onPosition: restart,
    });
    for await (const event of follower.events(false)) {
      if (event.type === "system.gap") restart();
      if (!event.type.startsWith("job.") || (event.type as string) === "job.snapshot") continue;
      publish({ kind: "event", event, previous: newest.get(event.job) });
      if (isFinal(event)) newest.delete(event.job);
      else if (event.type !== "job.progress") newest.set(event.job, event.id);
    }
  }

  #dispatch(message: FeedMessage): void {
    if (message.kind === "link") this.#link = message.link;
    for (const subscriber of this.#subscribers) {
      if (message.kind !== "event" || message.event.job === subscriber.job) subscriber.receive(message);
    }
  }
}

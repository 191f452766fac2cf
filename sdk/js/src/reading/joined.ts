import type { Connection } from "../connection.js";
import { isFinal, type JobEvent, type Page } from "../types.js";
import { Bell } from "../waiting.js";
import { Feed, type Chained, type FeedMessage } from "./feed.js";
import type { FollowOptions, Timing } from "./follow.js";

const inboxChars = 4 * 1024 * 1024;
// The feed does not tell of a job that was erased.
const recheckMs = 60_000;

/**
 * One job's events, taken from the user's shared feed.
 *
 * Cursors are opaque, so an event from the feed is passed on only when it names the last one passed on as the
 * one before it. Whenever that chain is broken (at the start, after the feed restarts, or when the reader is
 * too slow for its inbox) the job's own pages fill in from the reader's cursor.
 */
export class JoinedReader {
  #cursor: string | undefined;
  #last: string | undefined;
  #paged = new Set<string>(); // The newest page's ids, which the feed may yet bring.
  #behind = true;
  #inbox: Chained[] = [];
  #inboxChars = 0;
  #failure: { error: unknown } | undefined;
  readonly #bell = new Bell();

  constructor(
    private readonly connection: Connection,
    private readonly options: FollowOptions & { job: string },
  ) {
    this.#cursor = this.#last = options.after;
  }

  async *events(timing: Timing, feed: string): AsyncGenerator<JobEvent> {
    const leave = Feed.subscribe(this.connection, timing, feed, {
      job: this.options.job,
      receive: (message) => this.#receive(message),
      fail: (error) => {
        this.#failure = { error };
        this.#bell.ring();
      },
    });
    try {
      for (let done = false; !done;) {
        if (this.#behind) done = yield* this.#readPage();
        else if (this.#inbox.length > 0) done = yield* this.#readInbox();
        else if (this.#failure) throw this.#failure.error;
        else if (!(await this.#bell.wait(recheckMs, this.options.signal))) this.#behind = true;
      }
    } finally {
      leave();
    }
  }

  #receive(message: FeedMessage): void {
    if (message.kind === "link") return this.options.onLink(message.link);
    if (message.kind === "event") this.#inboxChars += JSON.stringify(message.event).length;
    if (message.kind === "event" && this.#inboxChars <= inboxChars) this.#inbox.push(message);
    else this.#behind = true;
    this.#bell.ring();
  }

  #takeInbox(): Chained[] {
    this.#inboxChars = 0;
    return this.#inbox.splice(0);
  }

  // Like #readInbox, it returns whether the job has ended.
  async *#readPage(): AsyncGenerator<JobEvent, boolean> {
    const { path, signal } = this.options;
    this.#behind = false;
    this.#takeInbox();
    const page = await this.connection.send<Page>({ path, query: { after: this.#cursor }, signal }, Infinity);
    const ids = page.events
      .filter(({ type }) => type !== "job.progress" && type !== "system.gap")
      .map(({ id }) => id);
    this.#cursor = page.cursor;
    if (ids.length > 0) {
      this.#last = ids.at(-1);
      this.#paged = new Set(ids);
    }
    this.#behind ||= page.poll_ms === 0; // More is already stored.
    yield* page.events;
    return page.done;
  }

  *#readInbox(): Generator<JobEvent, boolean> {
    for (const { event, previous } of this.#takeInbox()) {
      if (event.type === "job.progress") {
        yield { ...event, id: this.#cursor ?? event.id }; // It came with the feed's position, not this reader's.
      } else if (this.#paged.has(event.id)) {
        continue;
      } else if (previous !== undefined && previous === this.#last) {
        this.#cursor = this.#last = event.id;
        yield event;
        if (isFinal(event)) return true;
      } else {
        this.#behind = true;
        break;
      }
    }
    return false;
  }
}

import { jobPath, type Connection } from "../connection.js";
import { isTransient } from "../errors.js";
import type { JobEvent } from "../types.js";
import { backoff, onAbort, sleep } from "../waiting.js";
import { feedName } from "./feed.js";
import { Follower, type Link, type LinkState, type Timing } from "./follow.js";
import { JoinedReader } from "./joined.js";

export interface WatchOptions {
  /** An event's id, or a watch's `cursor`. Default: the job's beginning. */
  after?: string;
  /** Aborting it makes the loop throw its reason. */
  signal?: AbortSignal;
  onState?: (link: Link) => void;
}

/** A job's events, for one `for await` loop. Nothing is requested until the loop starts. */
export class Watch<Result = unknown, Part = unknown> implements AsyncIterable<JobEvent<Result, Part>> {
  /** Just after the last event given out. */
  cursor: string | undefined;
  #link: Link = { state: "connecting" };
  #progress: JobEvent | undefined;
  readonly #stop = new AbortController();
  readonly #path: string;
  #started = false;

  constructor(
    private readonly connection: Connection,
    private readonly timing: Timing,
    readonly job: string,
    private readonly options: WatchOptions,
  ) {
    this.cursor = options.after;
    this.#path = `${jobPath(job)}/events`;
  }

  get state(): LinkState {
    return this.#link.state;
  }

  /** Ends the loop quietly. The job goes on. */
  close(): void {
    this.#stop.abort();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<JobEvent<Result, Part>> {
    if (this.#started)
      throw new TypeError("a watch serves one loop; start another with `after: watch.cursor`");
    this.#started = true;
    const unlink = onAbort(this.options.signal, () => this.close());
    try {
      for await (const event of await this.#source()) {
        this.#stop.signal.throwIfAborted();
        if (event.type === "job.progress" && !this.#isNews(event)) continue;
        this.cursor = event.id;
        yield event as JobEvent<Result, Part>;
      }
    } catch (error) {
      this.options.signal?.throwIfAborted();
      if (!this.#stop.signal.aborted) throw error;
    } finally {
      unlink();
      this.close();
      this.#setLink({ state: "ended" });
    }
  }

  async #source(): Promise<AsyncIterable<JobEvent>> {
    const { connection, timing, job } = this;
    const signal = this.#stop.signal;
    const options = {
      job,
      path: this.#path,
      after: this.cursor,
      signal,
      onLink: (link: Link) => this.#setLink(link),
    };
    for (let failures = 1; ; failures++) {
      try {
        const feed = await feedName(connection);
        if (feed) return new JoinedReader(connection, options).events(timing, feed);
        return new Follower(connection, timing, options).events(true);
      } catch (error) {
        if (!isTransient(error)) throw error;
        this.#setLink({ state: "reconnecting", reason: "network" });
        await sleep(backoff(failures, error), signal);
      }
    }
  }

  // Every poll and reconnection brings the current progress again, and a page can overtake the shared stream.
  #isNews(event: JobEvent): boolean {
    const last = this.#progress;
    if (last) {
      const later = event.attempt - last.attempt || Date.parse(event.time) - Date.parse(last.time);
      if (later < 0 || (later === 0 && JSON.stringify(event.data) === JSON.stringify(last.data)))
        return false;
    }
    this.#progress = event;
    return true;
  }

  #setLink(link: Link): void {
    if (link.state === this.#link.state && link.reason === this.#link.reason) return;
    this.#link = link;
    this.options.onState?.(link);
  }
}

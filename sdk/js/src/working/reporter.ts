import type { Call, Connection } from "../connection.js";
import { isTransient, lostJob, WeirError } from "../errors.js";
import type { Job, Progress, Receipt } from "../types.js";
import { backoff, Bell, onAbort, sleep, Trigger } from "../waiting.js";
import { clock, type Lease } from "./lease.js";
import { failureLine } from "./lines.js";
import { Outbox } from "./outbox.js";
import { JobStopped, type StopReason } from "./outcomes.js";
import type { ReportGatherer, ReportItem } from "./report-gatherer.js";
import type { Stop } from "./stop.js";

// A handler waits while more than the first is unsent. One that does not await fails its job at the second.
const roomChars = 1024 * 1024;
const ceilingChars = 32 * 1024 * 1024;
const askingBeatMs = 250;
const longestTurnMs = 20;
const longestTimerMs = 2 ** 31 - 1;

/** Weir took the attempt's last line, took the job back, or said that it was gone; or the worker gave up first. */
export type Ending = "reported" | "released" | "lost" | "closed";

/**
 * Sends one attempt's events in numbered batches, one request at a time, and keeps its lease alive. It stops the
 * handler if it cannot, and goes on trying, since the lease may outlast an outage of Weir.
 */
export class Reporter {
  readonly done: Promise<Ending>;
  readonly #closed = new Trigger();
  readonly #outbox = new Outbox();
  readonly #wake = new Bell();
  readonly #changed = new Bell();
  readonly #answers = new Map<string, unknown>();
  #batch = 0;
  #acknowledged = 0;
  #asking = 0;
  #ending: StopReason | undefined;
  #nextSendAt = 0;
  #yieldedAt = 0;
  #release: Call | undefined;
  #leaseTimer: NodeJS.Timeout | undefined;
  #saidHeld = false;
  #endedUnderHandler = false;

  constructor(
    private readonly connection: Connection,
    private readonly gatherer: ReportGatherer,
    private readonly job: Job,
    private readonly lease: Lease,
    private readonly stop: Stop,
    private readonly onError: (error: unknown) => void,
  ) {
    for (const { key, answered, answer } of job.questions) if (answered) this.#answers.set(key, answer);
    onAbort(stop.signal, () => this.#changed.ring());
    this.done = this.#run().finally(() => clearTimeout(this.#leaseTimer));
  }

  /** Waits until the lease is certain, as that of a claim that came late is not. Then begins to watch it. */
  async mayStart(): Promise<boolean> {
    const { signal } = this.stop;
    while (!signal.aborted && clock() >= this.lease.stopAt) {
      await this.#changed.wait(Infinity, signal).catch(() => {});
    }
    if (signal.aborted) return false;
    // No other worker can get a job that has one attempt, so its work may go on through any outage.
    if (this.job.attempts !== 1) this.#watchLease();
    return true;
  }

  progress(progress: Progress): void {
    if (this.#ending) return;
    this.#outbox.hold(progress, Date.now());
    this.#wakeIfDue();
  }

  #queue(line: string): void {
    this.throwIfOver();
    if (this.#outbox.chars > ceilingChars) {
      const error = new Error(
        "the handler reports faster than Weir stores: await job.log() and job.partial()",
      );
      this.#endedUnderHandler = true;
      this.finish(failureLine(error));
      throw error;
    }
    this.#outbox.add(line);
    this.#wakeIfDue();
  }

  /** Queues a lossless event at once, then waits until Weir has stored it. */
  async store(line: string): Promise<void> {
    this.#queue(line);
    for (const place = this.#outbox.added; this.#acknowledged < place; await this.#changed.wait()) {
      if (this.stop.signal.aborted) throw this.stop.listen().reason;
    }
  }

  /** Queues a lossless event at once, then waits until the handler may go on. */
  async add(line: string): Promise<void> {
    this.#queue(line);
    for (;;) {
      const paused = this.#outbox.pausedUntil - performance.now();
      if (paused <= 0 && this.#outbox.chars <= roomChars) break;
      await this.#pauseHandler(this.#changed, paused > 0 ? paused : Infinity);
    }
    // A loop that awaits only settled promises would never let a report or a heartbeat out.
    if (performance.now() - this.#yieldedAt > longestTurnMs) {
      await this.#pauseHandler(new Bell(), 0);
      this.#yieldedAt = performance.now();
    }
  }

  isAnswered(key: string): boolean {
    return this.#answers.has(key);
  }

  async answer(key: string): Promise<unknown> {
    this.#asking++;
    this.#wake.ring();
    try {
      while (!this.#answers.has(key)) await this.#pauseHandler(this.#changed, Infinity);
      return this.#answers.get(key);
    } finally {
      this.#asking--;
    }
  }

  /** Ends the attempt with this line, after all before it. Only the first call counts. */
  finish(line: string, reason: StopReason = "ended"): void {
    if (this.#ending) return;
    this.#ending = reason;
    this.#outbox.finish(line);
    this.#wake.ring();
  }

  park(line: string): void {
    this.throwIfOver();
    this.finish(line, "parked");
  }

  /** Says that the work has stopped. Unless the attempt has a last line, the job is given back after its events. */
  release(started: boolean): void {
    clearTimeout(this.#leaseTimer);
    if (this.#ending) return;
    this.#ending = "released";
    this.#release = this.lease.release(started);
    this.#wake.ring();
  }

  /** Gives up on whatever is unsent. */
  close(): void {
    this.#closed.abort();
  }

  #watchLease(): void {
    const left = this.lease.stopAt - clock();
    if (left > 0) {
      this.#leaseTimer = setTimeout(() => this.#watchLease(), Math.min(left, longestTimerMs));
    } else if (!this.stop.signal.aborted) {
      this.stop.set("lease_lost");
      this.onError(new Error("the lease could not be renewed in time, so the handler is told to stop"));
    }
  }

  throwIfOver(): void {
    if (this.stop.signal.aborted) throw this.stop.listen().reason;
    if (this.#ending) throw new JobStopped(this.#ending);
  }

  async #pauseHandler(bell: Bell, ms: number): Promise<void> {
    await bell.wait(ms, this.stop.signal).catch(() => this.throwIfOver());
  }

  #wakeIfDue(): void {
    if (this.#outbox.dueAt() >= this.#nextSendAt) return;
    this.#nextSendAt = 0;
    this.#wake.ring();
  }

  get #beatMs(): number {
    return Math.min(this.lease.beatMs, this.#asking > 0 ? askingBeatMs : Infinity);
  }

  async #run(): Promise<Ending> {
    try {
      for (let sentAt = performance.now() - (clock() - this.lease.renewed.value); ;) {
        if (this.#release && this.#outbox.chars === 0) {
          await this.#persist(this.#release);
          return "released";
        }
        const now = performance.now();
        this.#nextSendAt = Math.min(this.#outbox.dueAt(), sentAt + this.#beatMs);
        if (now < this.#nextSendAt) {
          await this.#wake.wait(this.#nextSendAt - now, this.#closed);
          continue;
        }
        sentAt = now;
        const { lines, ends } = this.#outbox.take(now);
        const accepted = await this.#deliver(lines, ends && !this.#endedUnderHandler);
        if (accepted) this.#acknowledged = this.#outbox.taken;
        this.#changed.ring();
        if (ends || !accepted) {
          this.stop.set(accepted ? (this.#ending ?? "ended") : "ended");
          return "reported";
        }
      }
    } catch (error) {
      if (this.#closed.aborted) return "closed";
      this.stop.set(lostJob(error) && error.code !== "lease_lost" ? "canceled" : "lease_lost");
      if (!lostJob(error)) this.onError(error);
      return "lost";
    }
  }

  // Weir stores a batch whole or not at all. If it refuses one, the lines before the bad one are still
  // stored, and the job fails with Weir's reason.
  async #deliver(lines: string[], freesSlot = false): Promise<boolean> {
    try {
      await this.#post(lines, freesSlot);
      return true;
    } catch (error) {
      if (!refusesEvent(error) || lines.length === 0) throw error;
      if (lines.length > 1) {
        const half = Math.ceil(lines.length / 2);
        return (await this.#deliver(lines.slice(0, half))) && this.#deliver(lines.slice(half));
      }
      this.onError(error);
      const message = `Weir refused an event: ${error.message} (${error.limit ?? error.code})`;
      await this.#post([failureLine(message)]);
      return false;
    }
  }

  // A batch keeps its number until it is acknowledged, so a repeat is harmless.
  async #post(lines: string[], freesSlot = false): Promise<void> {
    const call = this.lease.report(lines, this.#batch + 1);
    const item = { json: this.lease.reportItem(lines, this.#batch + 1), freesSlot };
    const { reply, sentAt } = await this.#persist<Receipt>(call, item);
    if (lines.length > 0) this.#batch++;
    this.lease.renewed.advance(sentAt);
    this.#accept(reply);
  }

  async #persist<Reply>(call: Call, item?: ReportItem): Promise<{ reply: Reply; sentAt: number }> {
    const signal = this.#closed;
    const timeoutMs = Math.min(this.connection.timeoutMs, Math.max(this.lease.ms / 4, 5000));
    const timed = Object.assign(call, { timeoutMs, signal });
    for (let failures = 1; ; failures++) {
      const sentAt = clock();
      try {
        const reply = await (item
          ? this.gatherer.once<Reply>(timed, item)
          : this.connection.once<Reply>(timed));
        return { reply, sentAt };
      } catch (error) {
        if (!isTransient(error)) throw error;
        const noRoom = error instanceof WeirError && (error.status === 429 || error.code === "store_full");
        if (noRoom && error.limit === "limits.owner_bytes" && !this.#saidHeld) {
          this.#saidHeld = true;
          this.onError(new Error(`held until its user has room: ${error.message} (${error.limit})`));
        }
        await sleep(Math.min(backoff(failures, error), this.lease.ms / 4), signal);
        if (noRoom && call.body) await this.#post([]);
      }
    }
  }

  #accept(receipt: Receipt): void {
    this.#outbox.pausedUntil = performance.now() + receipt.pause_ms;
    this.#outbox.progressIntervalMs = receipt.progress_interval_ms ?? this.#outbox.progressIntervalMs;
    for (const [key, answer] of Object.entries(receipt.answers ?? {})) this.#answers.set(key, answer);
    this.#changed.ring();
  }
}

// A child's unknown type is a 404, as a job that is gone is.
function refusesEvent(error: unknown): error is WeirError {
  return (
    error instanceof WeirError && ([400, 413, 422].includes(error.status) || error.code === "unknown_type")
  );
}

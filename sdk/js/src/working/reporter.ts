import { jobPath, type Connection } from "../connection.js";
import { isTransient, WeirError } from "../errors.js";
import type { Claim, Progress, Receipt } from "../types.js";
import { backoff, Bell, sleep } from "../waiting.js";
import { eventLine, Outbox } from "./outbox.js";
import { JobStopped, type StopReason } from "./outcomes.js";

// A handler waits while more than the first is unsent. One that does not await fails its job at the second.
const roomChars = 1024 * 1024;
const ceilingChars = 32 * 1024 * 1024;
// Cancels and answers arrive in the replies to reports, so heartbeats are more frequent than the lease needs.
const idleBeatMs = 2000;
const askingBeatMs = 250;
const longestTurnMs = 20;

/** Sends one attempt's events in numbered batches, one request at a time, and keeps its lease alive. */
export class Reporter {
  /** Settles once the job is no longer this worker's. */
  readonly done: Promise<void>;
  readonly #stop = new AbortController();
  readonly #outbox = new Outbox();
  readonly #wake = new Bell();
  readonly #changed = new Bell();
  readonly #answers = new Map<string, unknown>();
  #batch = 0;
  #asking = 0;
  #ending: StopReason | undefined;
  #nextSendAt = 0;
  #yieldedAt = 0;

  constructor(
    private readonly connection: Connection,
    private readonly claim: Claim,
    private readonly onError: (error: unknown) => void,
  ) {
    for (const { key, answered, answer } of claim.job.questions) if (answered) this.#answers.set(key, answer);
    this.done = this.#run();
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  progress(progress: Progress): void {
    if (this.#ending) return;
    this.#outbox.hold(progress, Date.now());
    this.#wakeIfDue();
  }

  /** Queues a lossless event at once, then waits until the handler may go on. */
  async add(line: string): Promise<void> {
    this.#throwIfOver();
    if (this.#outbox.chars > ceilingChars) {
      const error = new Error(
        "the handler reports faster than Weir stores: await job.log() and job.partial()",
      );
      this.fail(error.message, false);
      throw error;
    }
    this.#outbox.add(line);
    this.#wakeIfDue();
    for (;;) {
      const paused = this.#outbox.pausedUntil - performance.now();
      if (paused <= 0 && this.#outbox.chars <= roomChars) break;
      await this.#changed.wait(paused > 0 ? paused : Infinity, this.signal);
    }
    // A loop that awaits only settled promises would never let a report or a heartbeat out.
    if (performance.now() - this.#yieldedAt > longestTurnMs) {
      await sleep(0, this.signal);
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
      while (!this.#answers.has(key)) await this.#changed.wait(Infinity, this.signal);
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

  fail(message: string, retry: boolean): void {
    this.finish(eventLine("job.failed", { message, retry }));
  }

  /** Gives the job back, with no attempt spent. */
  async release(): Promise<void> {
    if (this.signal.aborted) return;
    this.#stop.abort(new JobStopped("released"));
    const path = `${jobPath(this.claim.job.id)}/release`;
    const call = {
      method: "POST",
      path,
      headers: { "weir-lease": this.claim.lease },
      timeoutMs: 2000,
    } as const;
    await this.connection.send(call, 2000).catch((error: unknown) => {
      if (!lostJob(error)) this.onError(error);
    });
  }

  #throwIfOver(): void {
    this.signal.throwIfAborted();
    if (this.#ending) throw new JobStopped(this.#ending);
  }

  #wakeIfDue(): void {
    if (this.#outbox.dueAt() >= this.#nextSendAt) return;
    this.#nextSendAt = 0;
    this.#wake.ring();
  }

  get #beatMs(): number {
    return Math.min(this.claim.lease_ms / 3, this.#asking > 0 ? askingBeatMs : idleBeatMs);
  }

  async #run(): Promise<void> {
    try {
      for (let sentAt = performance.now(); ;) {
        const now = performance.now();
        this.#nextSendAt = Math.min(this.#outbox.dueAt(), sentAt + this.#beatMs);
        if (now < this.#nextSendAt) {
          await this.#wake.wait(this.#nextSendAt - now, this.signal);
          continue;
        }
        sentAt = now;
        const { lines, ends } = this.#outbox.take(now);
        const accepted = await this.#deliver(lines);
        if (ends || !accepted)
          return this.#stop.abort(new JobStopped(accepted ? (this.#ending ?? "ended") : "ended"));
      }
    } catch (error) {
      if (this.signal.aborted) return;
      if (!lostJob(error)) this.onError(error);
      const canceled = error instanceof WeirError && error.code !== "lease_lost" && lostJob(error);
      this.#stop.abort(new JobStopped(canceled ? "canceled" : "lease_lost"));
    }
  }

  // Weir stores a batch whole or not at all. If it refuses one, the lines before the bad one are still
  // stored, and the job fails with Weir's reason.
  async #deliver(lines: string[]): Promise<boolean> {
    try {
      await this.#post(lines);
      return true;
    } catch (error) {
      if (!(error instanceof WeirError) || ![400, 413, 422].includes(error.status) || lines.length === 0)
        throw error;
      if (lines.length > 1) {
        const half = Math.ceil(lines.length / 2);
        return (await this.#deliver(lines.slice(0, half))) && this.#deliver(lines.slice(half));
      }
      this.onError(error);
      const message = `Weir refused an event: ${error.message} (${error.limit ?? error.code})`;
      await this.#post([eventLine("job.failed", { message, retry: false })]);
      return false;
    }
  }

  // No lines make a heartbeat. A batch keeps its number until it is acknowledged, so a repeat is harmless.
  async #post(lines: string[]): Promise<void> {
    const { job, lease, lease_ms } = this.claim;
    const headers: Record<string, string> = { "content-type": "application/x-ndjson", "weir-lease": lease };
    if (lines.length > 0) headers["weir-batch"] = String(this.#batch + 1);
    const body = lines.map((line) => `${line}\n`).join("");
    const timeoutMs = Math.min(this.connection.timeoutMs, Math.max(lease_ms / 3, 5000));
    const call = {
      method: "POST",
      path: `${jobPath(job.id)}/events`,
      headers,
      body,
      timeoutMs,
      signal: this.signal,
    } as const;

    for (let failures = 1; ; failures++) {
      try {
        this.#accept(await this.connection.once<Receipt>(call));
        if (lines.length > 0) this.#batch++;
        return;
      } catch (error) {
        if (!isTransient(error)) throw error;
        await sleep(Math.min(backoff(failures, error), lease_ms / 3), this.signal);
        if (error instanceof WeirError && lines.length > 0 && error.status === 429) await this.#post([]);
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

function lostJob(error: unknown): boolean {
  return error instanceof WeirError && (error.status === 409 || error.status === 404);
}

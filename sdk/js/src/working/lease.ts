import { jobPath, type Call } from "../connection.js";

// Cancels and answers arrive in the replies to reports, so heartbeats are more frequent than the lease needs.
const idleBeatMs = 2000;
const longestMarginMs = 10_000;

/** Monotonic milliseconds. Unlike `performance.now()`, they are the same in every thread. */
export function clock(): number {
  return Number(process.hrtime.bigint() / 1_000_000n);
}

/** A time on that clock, which another thread can read and write. */
export class SharedTime {
  constructor(
    readonly memory: BigInt64Array = SharedTime.memoryFor(1),
    private readonly index = 0,
  ) {}

  static memoryFor(times: number): BigInt64Array {
    return new BigInt64Array(new SharedArrayBuffer(times * BigInt64Array.BYTES_PER_ELEMENT));
  }

  get value(): number {
    return Number(Atomics.load(this.memory, this.index));
  }

  advance(time: number): void {
    if (time > this.value) Atomics.store(this.memory, this.index, BigInt(Math.floor(time)));
  }
}

/** A lease as the worker counts it: from when it sent the last request that Weir is known to have taken. */
export class Lease {
  constructor(
    readonly job: string,
    readonly token: string,
    readonly ms: number,
    readonly renewed: SharedTime,
    private readonly ended: SharedTime,
  ) {}

  /** The leases of one claim share `memory`, which has two times for each. */
  static at(memory: BigInt64Array, index: number, job: string, token: string, ms: number): Lease {
    return new Lease(
      job,
      token,
      ms,
      new SharedTime(memory, 2 * index),
      new SharedTime(memory, 2 * index + 1),
    );
  }

  static memoryFor(leases: number): BigInt64Array {
    return SharedTime.memoryFor(2 * leases);
  }

  /** Whether the worker has done with it, so that it needs no more renewal. */
  get hasEnded(): boolean {
    return this.ended.value > 0;
  }

  end(): void {
    this.ended.advance(clock());
  }

  /** When the work must be told to stop, so that it has time to before Weir can give the job away. */
  get stopAt(): number {
    return this.renewed.value + this.ms - this.marginMs;
  }

  get marginMs(): number {
    return Math.min(this.ms / 5, longestMarginMs);
  }

  get beatMs(): number {
    return Math.min(this.ms / 4, idleBeatMs);
  }

  /** No lines make a heartbeat. */
  report(lines: string[] = [], batch = 0): Call {
    const headers: Record<string, string> = {
      "content-type": "application/x-ndjson",
      "weir-lease": this.token,
    };
    if (lines.length > 0) headers["weir-batch"] = String(batch);
    const body = lines.map((line) => `${line}\n`).join("");
    return { method: "POST", path: `${jobPath(this.job)}/events`, headers, body };
  }

  /** The same as an item of a bulk request. */
  reportItem(lines: string[], batch: number): string {
    const number = lines.length > 0 ? `"batch":${batch},` : "";
    const events = lines.join().replaceAll("\n", ",");
    return `{"job":${JSON.stringify(this.job)},"lease":${JSON.stringify(this.token)},${number}"events":[${events}]}`;
  }

  release(started: boolean): Call {
    return {
      method: "POST",
      path: `${jobPath(this.job)}/release`,
      headers: { "weir-lease": this.token },
      json: started ? undefined : { started },
    };
  }
}

import { Worker } from "node:worker_threads";

import type { Connection } from "../connection.js";
import type { Claim } from "../types.js";
import { clock, Lease, SharedTime } from "./lease.js";

/** What the thread needs to renew the leases of one claim. */
export interface Guarded {
  url: string;
  credential: string;
  /** Each with whether another worker could get the job. */
  leases: [job: string, token: string, ms: number, mayRunAgain: boolean][];
  /** Where each lease says when it was renewed and whether it has ended, which so needs no message. */
  memory: BigInt64Array;
}

/** A claim, and its lease as the worker counts it. */
export interface Held<Input = unknown> {
  claim: Claim<Input>;
  lease: Lease;
  /** Resolves once the thread has been told of it. The handler must not start before. */
  guarded: Promise<void>;
  unguard: () => void;
}

const tickMs = 100;
const ticked = new SharedTime();
let thread: Worker | undefined;
let started = false;
let ticker: NodeJS.Timeout | undefined;
let held = 0;

/** Has a thread renew the leases whenever this event loop is blocked. `claimedAt` is when the claim was sent. */
export function guard<Input>(
  connection: Connection,
  claims: Claim<Input>[],
  claimedAt: number,
  onError: (error: unknown) => void,
): Held<Input>[] {
  if (claims.length === 0) return [];
  if (!started) start(onError);
  const memory = Lease.memoryFor(claims.length);
  const leases: Guarded["leases"] = claims.map(({ job, lease, lease_ms }) => [
    job.id,
    lease,
    lease_ms,
    job.attempts !== 1,
  ]);
  const guarded = connection.credential().then(
    (credential) =>
      thread?.postMessage({ url: connection.url, credential, leases, memory } satisfies Guarded),
    () => {},
  );
  ticked.advance(clock());
  ticker ??= setInterval(tick, tickMs).unref();
  held += claims.length;
  return claims.map((claim, index) => {
    const lease = Lease.at(memory, index, claim.job.id, claim.lease, claim.lease_ms);
    lease.renewed.advance(claimedAt + (claim.waited_ms ?? 0));
    const unguard = (): void => {
      lease.end();
      held--;
    };
    return { claim, lease, guarded, unguard };
  });
}

function tick(): void {
  ticked.advance(clock());
  if (held > 0) return;
  clearInterval(ticker);
  ticker = undefined;
}

function start(onError: (error: unknown) => void): void {
  // A bundler may have left the thread's file behind, and jobs that do not block run well without it.
  const failed = (cause: unknown): void =>
    onError(new Error("no heartbeats will be sent while the event loop is blocked", { cause }));
  started = true;
  try {
    const file = new URL("./watchdog-thread.js", import.meta.url);
    thread = new Worker(file, { workerData: ticked.memory, execArgv: [] }).on("error", failed);
    thread.unref();
  } catch (error) {
    failed(error);
  }
}

// Stands in for a blocked event loop, whose handlers can neither send heartbeats nor hear a signal.
import { writeSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";

import { Connection } from "../connection.js";
import { lostJob } from "../errors.js";
import { sleep, Trigger, type Signal } from "../waiting.js";
import { clock, Lease, SharedTime } from "./lease.js";
import type { Guarded } from "./watchdog.js";

const blockedAfterMs = 250;
// Most short jobs have ended by then, and cost this thread nothing more.
const firstLookMs = 100;
const shortestPatienceMs = 5000;

const ticked = new SharedTime(workerData as BigInt64Array);

parentPort?.on("message", ({ url, credential, leases, memory }: Guarded) => {
  setTimeout(() => {
    let connection: Connection | undefined;
    for (const [index, [job, token, ms, mayRunAgain]] of leases.entries()) {
      const lease = Lease.at(memory, index, job, token, ms);
      if (!lease.hasEnded)
        watch((connection ??= new Connection({ url, key: credential })), lease, mayRunAgain);
    }
  }, firstLookMs);
});

function watch(connection: Connection, lease: Lease, mayRunAgain: boolean): void {
  const ended = new Trigger();
  if (mayRunAgain) endIfBlockedAsLeaseEnds(lease, ended).catch(() => {});
  void standIn(connection, lease).then(() => ended.abort());
}

async function standIn(connection: Connection, lease: Lease): Promise<void> {
  for (let waited = firstLookMs; ; waited = 0) {
    await sleep(lease.beatMs - waited);
    if (lease.hasEnded) return;
    const sentAt = clock();
    if (sentAt - ticked.value < blockedAfterMs) continue;
    try {
      await connection.once({ ...lease.report(), timeoutMs: Math.max(lease.ms / 4, 5000) });
      lease.renewed.advance(sentAt);
    } catch (error) {
      if (lostJob(error)) await endIfStillBlocked(lease);
    }
  }
}

async function endIfStillBlocked(lease: Lease): Promise<void> {
  const blockedSince = ticked.value;
  await sleep(Math.max(lease.stopAt - clock(), shortestPatienceMs));
  if (ticked.value !== blockedSince || lease.hasEnded) return;
  endProcess(`job ${lease.job} is no longer this worker's`);
}

async function endIfBlockedAsLeaseEnds(lease: Lease, signal: Signal): Promise<never> {
  for (;;) {
    await sleep(Math.max(lease.stopAt - clock(), blockedAfterMs), signal);
    const { stopAt } = lease;
    if (clock() < stopAt) continue;
    // Measured from now, since the whole process may have been frozen.
    await sleep(Math.max(stopAt + lease.marginMs / 2 - clock(), blockedAfterMs), signal);
    if (lease.stopAt === stopAt && ticked.value < stopAt && !lease.hasEnded)
      endProcess(`the lease of job ${lease.job} is about to end`);
  }
}

// The console and process.exit both need the blocked thread.
function endProcess(why: string): void {
  writeSync(2, `weir: ${why}, but the event loop is blocked; exiting\n`);
  process.kill(process.pid, "SIGKILL");
}

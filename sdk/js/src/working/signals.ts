interface Stoppable {
  stop: (graceMs?: number) => Promise<void>;
}

const signals = ["SIGTERM", "SIGINT"] as const;
const workers = new Set<Stoppable>();
let signaled = false;

/** Has SIGTERM and SIGINT stop `worker`, until the returned function is called. */
export function stopOnSignals(worker: Stoppable): () => void {
  if (workers.size === 0) for (const signal of signals) process.on(signal, stopAll);
  workers.add(worker);
  return () => {
    workers.delete(worker);
    if (workers.size === 0) for (const signal of signals) process.off(signal, stopAll);
  };
}

// A second signal gives the running jobs back at once.
function stopAll(signal: NodeJS.Signals): void {
  // Listening took away the signal's default, which is to end the process. A program that listens too ends itself.
  const mustExit = process.listenerCount(signal) === 1;
  const stopped = [...workers].map((worker) => worker.stop(signaled ? 0 : undefined));
  signaled = true;
  void Promise.allSettled(stopped).then(() => {
    signaled = false;
    if (mustExit) process.exit(0);
  });
}

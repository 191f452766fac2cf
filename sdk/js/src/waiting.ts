import { WeirError } from "./errors.js";

/** As much of an AbortSignal as the SDK's own waits need. */
export interface Signal {
  readonly aborted: boolean;
  readonly reason: unknown;
  throwIfAborted(): void;
  addEventListener(type: "abort", listener: () => void, options: { once: true }): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

/** A Signal and its controller. Each job has several, and an AbortController costs more than an empty job. */
export class Trigger implements Signal {
  #listeners: Set<() => void> | undefined;
  #makeReason: (() => Error) | undefined;
  #reason: Error | undefined;

  get aborted(): boolean {
    return this.#makeReason !== undefined;
  }

  get reason(): Error | undefined {
    return (this.#reason ??= this.#makeReason?.());
  }

  /** Only the first call counts. The reason is made when somebody asks for it. */
  abort(makeReason = (): Error => new Error("aborted")): void {
    if (this.aborted) return;
    this.#makeReason = makeReason;
    for (const listener of this.#listeners ?? []) listener();
    this.#listeners = undefined;
  }

  throwIfAborted(): void {
    if (this.reason) throw this.reason;
  }

  addEventListener(_type: "abort", listener: () => void): void {
    (this.#listeners ??= new Set()).add(listener);
  }

  removeEventListener(_type: "abort", listener: () => void): void {
    this.#listeners?.delete(listener);
  }
}

/** Calls `listener` once `signal` is aborted, and gives back the way to stop listening. */
export function onAbort(signal: Signal | undefined, listener: () => void): () => void {
  // A signal would take the same function only once, however many have asked.
  const own = (): void => listener();
  if (signal?.aborted) own();
  else signal?.addEventListener("abort", own, { once: true });
  return () => signal?.removeEventListener("abort", own);
}

/** Wakes whoever waits for something to change. */
export class Bell {
  readonly #waiters = new Set<() => void>();

  ring(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Gives true when rung, false after `ms`, and throws when aborted. */
  async wait(ms = Infinity, signal?: Signal): Promise<boolean> {
    const outcome = deferred<boolean>();
    const wake = (): void => outcome.resolve(true);
    const timer = Number.isFinite(ms) ? setTimeout(() => outcome.resolve(false), Math.max(ms, 0)) : undefined;
    const stopListening = onAbort(signal, wake);
    this.#waiters.add(wake);
    const rung = await outcome.promise;
    this.#waiters.delete(wake);
    clearTimeout(timer);
    stopListening();
    signal?.throwIfAborted();
    return rung;
  }
}

export async function sleep(ms: number, signal?: Signal): Promise<void> {
  await new Bell().wait(ms, signal);
}

export async function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  const bell = new Bell();
  const ring = (): void => bell.ring();
  promise.then(ring, ring);
  return bell.wait(ms);
}

/** Between one and one and a half times `ms`, so that clients that failed together do not return together. */
export function jitter(ms: number): number {
  return ms * (1 + Math.random() / 2);
}

/** How long to wait after the latest of `failures` in a row: never less than Weir asked for. */
export function backoff(failures: number, error?: unknown): number {
  const asked = error instanceof WeirError ? (error.retryAfterMs ?? 0) : 0;
  return jitter(Math.max(asked, Math.min(125 * 2 ** failures, 8000)));
}

function deferred<T>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve!: (value: T) => void;
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}

import { setMaxListeners } from "node:events";

import { onAbort, Trigger, type Signal } from "../waiting.js";
import { JobStopped, type StopReason } from "./outcomes.js";

/**
 * Tells a handler to stop, and knows whether it can have heard. A handler that has heard may have cut its work
 * short, so neither its result nor its error counts.
 */
export class Stop {
  readonly #trigger = new Trigger();
  #reason: StopReason | undefined;
  #handlers: AbortSignal | undefined;

  /** For the SDK's own waits. */
  get signal(): Signal {
    return this.#trigger;
  }

  get heard(): boolean {
    return this.#handlers !== undefined && this.#trigger.aborted;
  }

  /** Resolves if the job parks. Its handler is then left where it stands. */
  whenParked(): Promise<void> {
    return new Promise((resolve) => onAbort(this.#trigger, () => this.#reason === "parked" && resolve()));
  }

  /** The signal, for the handler. */
  listen(): AbortSignal {
    if (this.#handlers) return this.#handlers;
    const abort = new AbortController();
    setMaxListeners(0, abort.signal); // A handler may have any number of waits under way.
    onAbort(this.#trigger, () => abort.abort(this.#trigger.reason));
    return (this.#handlers = abort.signal);
  }

  /** Only the first reason counts. */
  set(reason: StopReason): void {
    this.#reason ??= reason;
    this.#trigger.abort(() => new JobStopped(reason));
  }
}

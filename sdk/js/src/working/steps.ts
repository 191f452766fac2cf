import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate as nextTurn } from "node:timers/promises";

import { toJson } from "../json.js";
import { Bell, type Signal } from "../waiting.js";
import type { Checkpoints } from "./checkpoints.js";
import { partialLine } from "./lines.js";
import type { Reporter } from "./reporter.js";

// Past this, a step's partial results go out without waiting for its checkpoint.
const mostHeldChars = 1024 * 1024;

interface Step {
  key: string;
  depth: number;
  /** Partial results that wait for its checkpoint, as JSON. */
  held: string[];
  heldChars: number;
}

const enclosing = new AsyncLocalStorage<Step>();

/** Runs one attempt's steps, and orders their partial results and checkpoints so that each result stands once. */
export class Steps {
  readonly #running = new Set<Step>();
  readonly #ended = new Bell();

  constructor(
    private readonly checkpoints: Checkpoints,
    private readonly reporter: Reporter,
  ) {}

  /** Whether the caller is a step's function. */
  get inside(): boolean {
    return this.#current !== undefined;
  }

  get values(): Record<string, unknown> {
    this.checkpoints.results.readCheckpoints(this.#current?.key ?? "");
    return this.checkpoints.values;
  }

  async run(name: string, work: () => unknown): Promise<unknown> {
    if (typeof work !== "function") throw new TypeError("a step needs a function, which it calls itself");
    this.reporter.throwIfOver();
    const key = this.checkpoints.use(name);
    if (this.checkpoints.has(key)) return this.checkpoints.get(key);

    const step: Step = { key, depth: (this.#current?.depth ?? 0) + 1, held: [], heldChars: 0 };
    this.#running.add(step);
    try {
      await Promise.resolve(); // Steps that start together know of each other before any sends a result.
      this.checkpoints.set(key, await enclosing.run(step, work));
      const held = this.#release(step);
      this.checkpoints.results.finish(key);
      await this.reporter.store([...held, this.checkpoints.line(key)].join("\n"));
      return this.checkpoints.get(key);
    } finally {
      this.#running.delete(step);
      this.#ended.ring();
    }
  }

  async checkpoint(name: string, value: unknown): Promise<void> {
    const key = this.checkpoints.use(name, "often");
    this.checkpoints.set(key, value);
    const step = this.#current;
    const held = step ? this.#release(step) : [];
    this.checkpoints.results.ownCheckpoint(step?.key ?? "");
    await this.reporter.store([...held, this.checkpoints.line(key)].join("\n"));
  }

  partial(data: unknown): Promise<void> {
    return this.#send(toJson(data ?? null));
  }

  /** Waits until no step is running, and the handler has had a turn in which to start another. */
  async idle(signal: Signal): Promise<void> {
    do {
      while (this.#running.size > 0) await this.#ended.wait(Infinity, signal);
      await nextTurn();
    } while (this.#running.size > 0);
  }

  async #send(json: string): Promise<void> {
    this.reporter.throwIfOver();
    const step = this.#current;
    if (step) {
      step.held.push(json);
      step.heldChars += json.length;
      // Another step's checkpoint would make this result stand, though its own step may run again and give others.
      if (this.#running.size > step.depth && step.heldChars <= mostHeldChars) return;
    }
    const lines = step ? this.#release(step) : this.#linesOf("", [json]);
    if (lines.length > 0) await this.reporter.add(lines.join("\n"));
  }

  get #current(): Step | undefined {
    const step = enclosing.getStore();
    return step && this.#running.has(step) ? step : undefined;
  }

  #release(step: Step): string[] {
    step.heldChars = 0;
    return this.#linesOf(step.key, step.held.splice(0));
  }

  #linesOf(step: string, results: string[]): string[] {
    return results.filter((json) => this.checkpoints.results.admit(step, json)).map(partialLine);
  }
}

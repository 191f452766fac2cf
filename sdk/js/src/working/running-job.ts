import { messageOf } from "../errors.js";
import type { Job, Progress } from "../types.js";
import { eventLine } from "./outbox.js";
import { Retry } from "./outcomes.js";
import type { Reporter } from "./reporter.js";

/** What it returns is the job's result. */
export type Handler<Input = unknown> = (job: RunningJob<Input>) => unknown;

export interface AskOptions {
  message: string;
  /** A JSON Schema for the answer. */
  schema?: object;
  /** Give up the worker until the answer comes. The handler then runs again from its start. */
  park?: boolean;
  /** With `park`: what `job.state` will be then. */
  state?: unknown;
}

/** One attempt at a job, as its handler sees it. */
export class RunningJob<Input = unknown> {
  readonly id: string;
  readonly input: Input;
  readonly attempt: number;
  readonly user: string;
  readonly tenant: string | null;
  /** The `state` with which the job last parked. */
  readonly state: unknown;
  /** Aborted when the job is canceled, its lease is lost, or the worker gives it back. */
  readonly signal: AbortSignal;
  readonly #reporter: Reporter;

  constructor(
    /** The job as it was claimed. */
    readonly record: Job<Input>,
    reporter: Reporter,
  ) {
    this.id = record.id;
    this.input = record.input;
    this.attempt = record.attempt;
    this.user = record.user;
    this.tenant = record.tenant;
    this.state = record.state ?? undefined;
    this.signal = reporter.signal;
    this.#reporter = reporter;
  }

  /** Cheap enough for an inner loop: only the newest value is kept. A number is a percentage. */
  progress(progress: number | Progress): void {
    this.#reporter.progress(typeof progress === "number" ? { percent: progress } : { ...progress });
  }

  log(data: unknown, level?: string): Promise<void> {
    return this.#add(eventLine("job.log", data, { level }));
  }

  partial(data: unknown): Promise<void> {
    return this.#add(eventLine("job.partial_result", data));
  }

  /** Asks the job's user. A key that has been answered, in any attempt, gives its answer at once. */
  async ask<Answer = unknown>(key: string, options: AskOptions): Promise<Answer> {
    if (!this.#reporter.isAnswered(key)) {
      const line = eventLine("job.input_required", { key, ...options });
      if (options.park) this.#reporter.finish(line, "parked");
      else await this.#reporter.add(line);
    }
    return (await this.#reporter.answer(key)) as Answer;
  }

  #add(line: string): Promise<void> {
    const added = this.#reporter.add(line);
    added.catch(() => {}); // A cancel must not crash the process of a handler that did not await.
    return added;
  }
}

/** Runs the handler, and reports how it ended. */
export async function runHandler<Input>(
  handler: Handler<Input>,
  job: Job<Input>,
  reporter: Reporter,
  onError: (error: unknown) => void,
): Promise<void> {
  try {
    reporter.finish(eventLine("job.completed", await handler(new RunningJob(job, reporter))));
  } catch (error) {
    if (!reporter.signal.aborted && !(error instanceof Retry)) onError(error);
    reporter.fail(messageOf(error), error instanceof Retry);
  }
  await reporter.done;
}

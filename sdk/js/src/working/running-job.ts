import type { FileData } from "../files.js";
import type { AsJson } from "../json.js";
import type { Child, Claim, Job, JobFile, Progress } from "../types.js";
import { Checkpoints } from "./checkpoints.js";
import type { JobFiles } from "./job-files.js";
import { eventLine, logLine, sendableProgress } from "./lines.js";
import { checkedDelay, ChildError, JobStopped, QuestionTimeout } from "./outcomes.js";
import type { Reporter } from "./reporter.js";
import { SentResults, type Note } from "./sent-results.js";
import { Steps } from "./steps.js";
import type { Stop } from "./stop.js";
import { Waits } from "./waits.js";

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
  /** With `park`: how long the answer may take. After that, `ask` throws a QuestionTimeout. */
  timeoutMs?: number;
}

/** One attempt at a job, as its handler sees it. */
export class RunningJob<Input = unknown> {
  /** The job as it was claimed. */
  readonly record: Job<Input>;
  readonly id: string;
  readonly input: Input;
  readonly attempt: number;
  readonly user: string;
  readonly tenant: string | null;
  /** The version of its type that it belongs to. */
  readonly version: number;
  /** The `state` with which the job last parked. */
  readonly state: unknown;
  readonly #reporter: Reporter;
  readonly #stop: Stop;
  readonly #files: JobFiles;
  readonly #claim: Claim<Input>;
  #longWork: { steps: Steps; waits: Waits } | undefined;

  constructor(claim: Claim<Input>, reporter: Reporter, stop: Stop, files: JobFiles) {
    const record = (this.record = claim.job);
    this.id = record.id;
    this.input = record.input;
    this.attempt = record.attempt;
    this.user = record.user;
    this.tenant = record.tenant;
    this.version = record.version;
    this.state = record.state ?? undefined;
    this.#reporter = reporter;
    this.#stop = stop;
    this.#files = files;
    this.#claim = claim;
  }

  /** Aborted when the job is canceled or times out, its lease is about to run out, or the worker gives it back. */
  get signal(): AbortSignal {
    return this.#stop.listen();
  }

  /** The newest value of each key. */
  get checkpoints(): Readonly<Record<string, unknown>> {
    return this.#steps.values;
  }

  /** Cheap enough for an inner loop: only the newest value is kept. A number is a percentage. */
  progress(progress: number | Progress): void {
    this.#reporter.progress(
      sendableProgress(typeof progress === "object" ? progress : { percent: progress }),
    );
  }

  log(data: unknown, level?: string): Promise<void> {
    return forHandler(this.#reporter.add(logLine(data, level)));
  }

  /** A result that an earlier run sent, and that stands, is not sent again. */
  partial(data: unknown): Promise<void> {
    return forHandler(this.#steps.partial(data));
  }

  /** Resolves once Weir has stored it. The partial results before it then stand, whatever happens. */
  checkpoint(key: string, value?: unknown): Promise<void> {
    return forHandler(this.#steps.checkpoint(key, value));
  }

  /** Runs `work` unless `name` has a checkpoint, and stores what it returns. Gives that as JSON holds it. */
  step<Value>(name: string, work: () => Value): Promise<AsJson<Awaited<Value>>> {
    return forHandler(this.#steps.run(name, work)) as Promise<AsJson<Awaited<Value>>>;
  }

  /** Gives up the worker for so many milliseconds, or until a time. The handler then runs again from its start. */
  sleep(name: string, duration: number | Date): Promise<void> {
    return forHandler(this.#waits.sleep(name, duration));
  }

  /** Gives the result of a child job, or throws a ChildError. Until the child ends, it waits as `sleep` does. */
  call<Result = unknown>(name: string, type: string, input?: unknown): Promise<Result> {
    const outcomes = this.#waits.outcomes(name, (key) => [{ key, type, input }]);
    return forHandler(outcomes.then(([child]) => resultOf(name, child!) as Result));
  }

  /** The same with a child for each input. With `settled`, it gives every child's outcome and throws for none. */
  map<Result = unknown>(
    name: string,
    type: string,
    inputs: Iterable<unknown>,
    options?: { settled?: false },
  ): Promise<Result[]>;
  map<Result = unknown>(
    name: string,
    type: string,
    inputs: Iterable<unknown>,
    options: { settled: true },
  ): Promise<Child<Result>[]>;
  map(name: string, type: string, inputs: Iterable<unknown>, { settled = false } = {}): Promise<unknown[]> {
    const outcomes = this.#waits.outcomes(name, (key) =>
      [...inputs].map((input, at) => ({ key: `${key}/${at}`, type, input })),
    );
    const results = (children: Child[]): unknown[] =>
      children.map((child, at) => resultOf(`${name}/${at}`, child));
    return forHandler(settled ? outcomes : outcomes.then(results));
  }

  /** Stores a file of the job's, in place of any of that name. Await it before the handler returns. */
  async file(name: string, data: FileData, { mediaType }: { mediaType?: string } = {}): Promise<JobFile> {
    return this.#files.put(name, data, mediaType, this.signal);
  }

  /** Reads one of `record.input_files`. */
  async inputFile(name: string): Promise<ReadableStream<Uint8Array>> {
    return this.#files.openInput(name, this.signal);
  }

  /** Asks the job's user. A key that has been answered, in any attempt, gives its answer at once. */
  ask<Answer = unknown>(key: string, options: AskOptions): Promise<Answer> {
    return forHandler(this.#ask(key, options)) as Promise<Answer>;
  }

  get #steps(): Steps {
    return (this.#longWork ??= this.#beginLongWork()).steps;
  }

  get #waits(): Waits {
    return (this.#longWork ??= this.#beginLongWork()).waits;
  }

  // A short job needs none of this.
  #beginLongWork(): { steps: Steps; waits: Waits } {
    const { checkpoints: values, notes, children } = this.#claim;
    const checkpoints = new Checkpoints(values, new SentResults(notes as Note[]));
    const steps = new Steps(checkpoints, this.#reporter);
    return { steps, waits: new Waits(children, checkpoints, steps, this.#reporter, this.#stop) };
  }

  async #ask(key: string, { timeoutMs, ...options }: AskOptions): Promise<unknown> {
    key = key.replace(/\p{Surrogate}/gu, "\ufffd"); // As Weir will spell it in the answer.
    if (timeoutMs !== undefined && !options.park) throw new TypeError("a question's timeoutMs needs `park`");
    if (!this.#reporter.isAnswered(key)) {
      if (this.record.questions.some((asked) => asked.key === key && asked.timed_out))
        throw new QuestionTimeout(key);
      const timeout_ms = timeoutMs === undefined ? undefined : checkedDelay("timeoutMs", timeoutMs);
      const line = eventLine("job.input_required", { key, ...options, timeout_ms });
      await (options.park ? this.#waits.park(line) : this.#reporter.add(line));
    }
    return this.#reporter.answer(key);
  }
}

function resultOf(key: string, child: Child): unknown {
  if (child.status !== "completed") throw new ChildError(key, child);
  return child.result ?? null;
}

// Once the job has parked, the promise never settles: any `catch` would take an error for a failure of the work.
function forHandler<T>(promise: Promise<T>): Promise<T> {
  const given = promise.catch((error: unknown) => {
    if (error instanceof JobStopped && error.reason === "parked") return new Promise<never>(() => {});
    throw error;
  });
  given.catch(() => {}); // A cancel must not crash the process of a handler that did not await.
  return given;
}

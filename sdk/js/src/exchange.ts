import { messageOf, NetworkError, Silence, WeirError, type Problem } from "./errors.js";
import { onAbort, type Signal } from "./waiting.js";
import { FetchWire, NodeWire, type Head, type Outgoing, type Wire } from "./wire.js";

/** One request and its reply. Every wait on the network has a deadline; time between reads has none. */
export class Exchange {
  readonly #unlink: () => void;
  readonly #decoder = new TextDecoder();
  #wire: Wire | undefined;
  #head: Head | undefined;
  #aborted: { reason: unknown } | undefined;

  constructor(
    private readonly request: Outgoing,
    public timeoutMs: number,
    signal: Signal | undefined,
  ) {
    this.#unlink = onAbort(signal, () => this.#abort(signal?.reason));
  }

  get status(): number | undefined {
    return this.#head?.status;
  }

  /** False for a short stream, which begins like any other but comes whole. */
  get openEnded(): boolean {
    return this.#head?.header("content-length") === undefined;
  }

  /** A reply that will be `keptWhole` needs no backpressure. */
  async start(keptWhole: boolean, ownFetch: typeof fetch | undefined): Promise<void> {
    const { body = "" } = this.request;
    this.#throwIfAborted();
    if (keptWhole && typeof body === "string" && !ownFetch && NodeWire.isUsable) {
      this.#wire = new NodeWire(this.request, body);
      this.#head = await this.#guard(this.#wire.head);
    }
    // Only fetch follows a redirect.
    if (!this.#head || (this.#head.status >= 300 && this.#head.status < 400)) {
      this.#wire?.hangUp();
      this.#wire = new FetchWire(this.request, ownFetch);
      this.#head = await this.#guard(this.#wire.head);
    }
    if (this.#head.status >= 300) throw refusal(this.#head, await this.text());
  }

  async readBytes(): Promise<Uint8Array | undefined> {
    const bytes = this.#wire && (await this.#guard(this.#wire.read()));
    if (!bytes) this.#wire = undefined;
    return bytes;
  }

  async text(): Promise<string> {
    let text = "";
    for (let piece; (piece = await this.#read()) !== undefined;) text += piece;
    return text;
  }

  /** The lines of NDJSON that each piece of the body completes. */
  async *lines(): AsyncGenerator<string[]> {
    let unfinished = "";
    for (let piece; (piece = await this.#read()) !== undefined;) {
      const lines = piece.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      yield lines.filter((line) => line.trim());
    }
  }

  parse<T>(text: string): T {
    try {
      return JSON.parse(text) as T;
    } catch (cause) {
      throw new NetworkError(`the answer from ${this.#origin} is not Weir's: it is not JSON`, { cause });
    }
  }

  close(): void {
    this.#unlink();
    this.#wire?.hangUp();
  }

  get #origin(): string {
    return this.request.url.origin;
  }

  async #read(): Promise<string | undefined> {
    const bytes = await this.readBytes();
    return bytes && this.#decoder.decode(bytes, { stream: true });
  }

  #abort(reason: unknown): void {
    this.#aborted ??= { reason };
    this.#wire?.hangUp();
  }

  #throwIfAborted(): void {
    if (this.#aborted) throw this.#aborted.reason;
  }

  async #guard<T>(work: Promise<T>): Promise<T> {
    const giveUp = (): void =>
      this.#abort(new Silence(`${this.#origin} sent nothing for ${this.timeoutMs} ms`));
    const timer = setTimeout(giveUp, this.timeoutMs);
    try {
      return await work;
    } catch (cause) {
      this.#throwIfAborted();
      const why = messageOf((cause as Error).cause ?? cause);
      throw new NetworkError(`cannot reach Weir at ${this.#origin}: ${why}`, { cause });
    } finally {
      clearTimeout(timer);
    }
  }
}

function refusal({ status, origin, header }: Head, body: string): WeirError {
  const fromWeir = header("content-type")?.startsWith("application/problem+json");
  const problem = fromWeir
    ? { ...(JSON.parse(body) as Problem), status }
    : { status, code: `http_${status}`, detail: `${origin} answered ${status}` };
  const seconds = Number.parseFloat(header("retry-after") ?? "");
  return new WeirError(problem, Number.isFinite(seconds) ? seconds * 1000 : undefined);
}

import type { ClientRequest } from "node:http";

import { Bell } from "./waiting.js";

export interface Outgoing {
  url: URL;
  method: string | undefined;
  headers: Record<string, string>;
  body: string | Blob | undefined;
}

export interface Head {
  status: number;
  /** Who answered. */
  origin: string;
  header: (name: string) => string | undefined;
}

/** One HTTP request under way. It has no deadline, and knows nothing of Weir. */
export interface Wire {
  readonly head: Promise<Head>;
  /** The next piece of the body, or undefined at its end. */
  read: () => Promise<Uint8Array | undefined>;
  /** Fails whatever waits. */
  hangUp: () => void;
}

export class FetchWire implements Wire {
  readonly head: Promise<Head>;
  readonly #abort = new AbortController();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor({ url, method, headers, body }: Outgoing, send: typeof fetch = fetch) {
    // Node keeps all of a body in memory, unless it knows that no redirect will need it again.
    const once = body instanceof Blob && ({ redirect: "error", window: null } as const);
    const init = { method, headers: new Headers(headers), body, signal: this.#abort.signal, ...once };
    this.head = send(url, init).then((response) => {
      this.#reader = response.body?.getReader();
      const { origin } = response.url ? new URL(response.url) : url;
      return { status: response.status, origin, header: (name) => response.headers.get(name) ?? undefined };
    });
  }

  async read(): Promise<Uint8Array | undefined> {
    return (await this.#reader?.read())?.value;
  }

  hangUp(): void {
    this.#abort.abort();
  }
}

/** Through `node:http`, which takes a fraction of the CPU of Node's `fetch`. It is for replies that are kept whole. */
export class NodeWire implements Wire {
  readonly head: Promise<Head>;
  readonly #request: ClientRequest;
  readonly #pieces: Uint8Array[] = [];
  readonly #changed = new Bell();
  #ending: Error | "whole" | undefined;

  /** Whether this is Node itself, and its `fetch` has not been given a proxy or a mock. */
  static get isUsable(): boolean {
    if (typeof process === "undefined" || !process.versions?.undici || !process.getBuiltinModule)
      return false;
    const dispatcher = Reflect.get(globalThis, Symbol.for("undici.globalDispatcher.1")) as object | undefined;
    return dispatcher === undefined || dispatcher.constructor.name === "Agent";
  }

  constructor({ url, method, headers }: Outgoing, body: string) {
    // An import would have to be resolved by every bundler of pages.
    const http = process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http");
    const request = (this.#request = http.request(url, { method, headers }));
    this.head = new Promise((resolve, reject) => {
      request.on("error", reject).on("response", (response) => {
        response.on("data", (piece: Uint8Array) => {
          this.#pieces.push(piece);
          this.#changed.ring();
        });
        response.on("end", () => this.#end("whole")).on("error", (error) => this.#end(error));
        const header = (name: string): string | undefined => response.headers[name]?.toString();
        resolve({ status: response.statusCode ?? 0, origin: url.origin, header });
      });
    });
    request.end(Buffer.from(body));
  }

  async read(): Promise<Uint8Array | undefined> {
    while (this.#pieces.length === 0 && !this.#ending) await this.#changed.wait();
    if (this.#pieces.length === 0 && this.#ending instanceof Error) throw this.#ending;
    return this.#pieces.shift();
  }

  hangUp(): void {
    if (this.#ending) return; // Its socket may be another request's by now.
    const error = new Error("hung up");
    this.#end(error);
    this.#request.destroy(error);
  }

  #end(ending: Error | "whole"): void {
    this.#ending ??= ending;
    this.#changed.ring();
  }
}

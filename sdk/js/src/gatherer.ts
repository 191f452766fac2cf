import { refusalIn, type Answer } from "./bulk.js";
import type { Call, Connection } from "./connection.js";
import { isTransient, NetworkError, WeirError } from "./errors.js";
import { onAbort, Trigger } from "./waiting.js";

// A longer item goes alone, so that nobody waits while it is sent, checked and stored.
const longestItem = 16 * 1024;
const longestRequest = 256 * 1024;
const mostItems = 100;

// Not a timer: it runs once the callbacks that are ready now have had their say.
const afterThisTurn: (callback: () => void) => unknown =
  typeof setImmediate === "function" ? setImmediate : (callback) => void Promise.resolve().then(callback);

/** Whoever waits for one answer of a request. */
export interface Party {
  /** Without an answer, Weir has not served it. */
  resolve: (answer?: Answer) => void;
  reject: (error: unknown) => void;
}

export interface Item {
  /** The call as an element of the bulk route's list. */
  json: string;
}

/** A bulk request. With `extra`, it asks for one more answer, which follows those of its items. */
export interface Envelope {
  path: string;
  body: string;
  extra?: Party;
}

interface Member<Each> extends Party {
  call: Call;
  item: Each;
}

/** Sends the calls of one turn of the event loop in one request. Each gets what it would have got alone. */
export class Gatherer<Each extends Item = Item> {
  #members: Member<Each>[] = [];
  #length = 0;

  /** `wrap` is given the items and their JSON list. */
  constructor(
    private readonly connection: Connection,
    private readonly wrap: (list: string, items: Each[]) => Envelope,
  ) {}

  /** As `Connection.once`. */
  async once<Reply>(call: Call, item: Each): Promise<Reply> {
    call.signal?.throwIfAborted();
    const answer = item.json.length > longestItem ? undefined : await this.#join(call, item);
    // Sent from here, it is in its own caller's async context, where a tracer looks.
    if (!answer) return this.connection.once(call);
    if (answer.status >= 400) throw refusalIn(answer);
    return answer.body as Reply;
  }

  #join(call: Call, item: Each): Promise<Answer | undefined> {
    if (this.#members.length === mostItems || this.#length + item.json.length > longestRequest) this.#flush();
    if (this.#members.length === 0) afterThisTurn(() => this.#flush());
    this.#length += item.json.length;
    const { signal } = call;
    let unlink: () => void;
    return new Promise<Answer | undefined>((resolve, reject: Party["reject"]) => {
      this.#members.push({ call, item, resolve, reject });
      unlink = onAbort(signal, () => reject(signal?.reason));
    }).finally(() => unlink());
  }

  #flush(): void {
    const members = this.#members.filter(({ call }) => !call.signal?.aborted);
    [this.#members, this.#length] = [[], 0];
    if (members.length === 0) return;
    const items = members.map(({ item }) => item);
    const envelope = this.wrap(`[${items.map(({ json }) => json).join()}]`, items);
    if (members.length === 1 && !envelope.extra) members[0]?.resolve();
    else void this.#send(members, envelope);
  }

  async #send(members: Member<Each>[], { path, body, extra }: Envelope): Promise<void> {
    const unanswered = new Map<number, Party>([...members, ...(extra ? [extra] : [])].entries());
    const deserted = new Trigger();
    let listening = unanswered.size;
    const leave = (): void => void (--listening === 0 && deserted.abort());
    const unlinks = members.map(({ call }) => onAbort(call.signal, leave));
    try {
      const request: Call = {
        method: "POST",
        path,
        headers: { accept: "application/x-ndjson", "content-type": "application/json" },
        body,
        timeoutMs: Math.min(...members.map(({ call }) => call.timeoutMs ?? this.connection.timeoutMs)),
        signal: deserted,
      };
      const exchange = await this.connection.open(request, { keptWhole: true });
      try {
        for await (const lines of exchange.lines()) {
          for (const line of lines) {
            const answer = exchange.parse<Answer & { index: number }>(line);
            unanswered.get(answer.index)?.resolve(answer);
            unanswered.delete(answer.index);
          }
        }
      } finally {
        exchange.close();
      }
      if (unanswered.size > 0) throw new NetworkError(`the answer from ${this.connection.url} is not whole`);
    } catch (error) {
      // A refusal of the whole may be one item's fault, so each asks for its own.
      const isRefused = error instanceof WeirError && !isTransient(error);
      for (const party of unanswered.values()) {
        if (isRefused) party.resolve();
        else party.reject(error);
      }
    } finally {
      for (const unlink of unlinks) unlink();
    }
  }
}

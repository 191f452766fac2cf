import { EventEmitter, once } from "node:events";
import { patience, within } from "./test.mjs";

export const finalTypes = ["job.completed", "job.failed", "job.canceled"];

/** The events of the lossless class. */
export const lossless = (events) => events.filter(({ type }) => /^job\.(?!progress$|snapshot$)/.test(type));
export const typesOf = (events) => events.map((event) => event.type);
export const dataOf = (events, type) => events.filter((e) => e.type === type).map((event) => event.data);

/** Collects an SSE or NDJSON response as it arrives. It never reconnects. */
export class Reader {
  /** The parsed `data:` of each SSE frame, or each NDJSON line. */
  events = [];
  /** SSE only: each frame's fields, as `{event, id, data, retry}`. */
  frames = [];
  keepalives = 0;
  text = "";
  ended = false;
  #response;
  #changes = new EventEmitter().setMaxListeners(0);
  #partialLine = "";
  #frame = {};

  constructor(response) {
    this.#response = response;
    this.status = response.statusCode;
    this.headers = response.headers;
    const isSse = this.headers["content-type"]?.startsWith("text/event-stream");
    response.setEncoding("utf8").on("data", (text) => {
      this.text += text;
      const lines = text.split("\n");
      lines[0] = this.#partialLine + lines[0];
      this.#partialLine = lines.pop();
      lines.forEach((line) => (isSse ? this.#takeSseLine(line) : this.#takeNdjsonLine(line)));
      this.#changes.emit("change");
    });
    response.on("error", () => {}); // A cut connection is an end like any other.
    response.on("close", () => {
      this.ended = true;
      this.#changes.emit("change");
    });
  }

  /** Where to resume. */
  get cursor() {
    return this.events.findLast((event) => event.id)?.id;
  }

  /** Waits for the first event, past or future, that has this type or passes this check. */
  event(wanted, timeout = patience) {
    const matches = typeof wanted === "string" ? (event) => event.type === wanted : wanted;
    return this.until(() => this.events.find(matches), timeout, wanted);
  }

  /** Waits until the server ends the stream, and gives all its events. */
  async end(timeout = patience) {
    await this.until(() => this.ended, timeout, "the stream's end");
    return this.events;
  }

  /** Waits until `check(reader)` gives something true, and returns that. */
  until(check, timeout = patience, what = check) {
    const describe = () => `${what}; the last events were ${typesOf(this.events.slice(-12)).join(", ")}`;
    const watch = async () => {
      for (;;) {
        const found = check(this);
        if (found) return found;
        if (this.ended) throw new Error(`the stream ended before ${describe()}`);
        await once(this.#changes, "change");
      }
    };
    return within(timeout, describe, watch());
  }

  pause() {
    this.#response.pause();
  }

  resume() {
    this.#response.resume();
  }

  close() {
    this.#response.destroy();
  }

  #takeNdjsonLine(line) {
    if (line === "") this.keepalives++;
    else this.events.push(JSON.parse(line));
  }

  #takeSseLine(line) {
    if (line.startsWith(":")) {
      this.keepalives++;
    } else if (line !== "") {
      const [, name, value] = /^([^:]*):? ?(.*)$/s.exec(line);
      this.#frame[name] = name === "data" && "data" in this.#frame ? `${this.#frame.data}\n${value}` : value;
    } else if (Object.keys(this.#frame).length > 0) {
      this.frames.push(this.#frame);
      if (this.#frame.data) this.events.push(JSON.parse(this.#frame.data));
      this.#frame = {};
    }
  }
}

import { amount, bytes, duration, percent, type Format } from "../format.js";
import type { Queue, Stats } from "../types.js";

export type Colour = "blue" | "green" | "amber" | "red" | "violet" | "grey";
export type Line = [name: string, colour: Colour, read: (stats: Stats) => number | null | undefined];

export interface ChartSpec {
  title: string;
  format: Format;
  /** The scale reaches at least this high, so that an idle fleet does not look dramatic. */
  floor: number;
  lines: Line[];
}

export const fullness = ({ depth, ceiling }: Queue): number => (ceiling ? depth / ceiling : 0);

const chart = (title: string, format: Format, floor: number, ...lines: Line[]): ChartSpec => ({
  title,
  format,
  floor,
  lines,
});

export const groups: Record<string, ChartSpec[]> = {
  Connections: [
    chart(
      "Streams",
      amount,
      4,
      ["open", "blue", (s) => s.connections.active],
      ["blocked", "amber", (s) => s.pressure.blocked_streams],
    ),
    chart(
      "New streams a second",
      amount,
      1,
      ["opened", "blue", (s) => s.connections.opened_per_s],
      ["refused", "red", (s) => s.connections.refused_per_s],
    ),
    chart(
      "Closes a second",
      amount,
      1,
      ["normal", "green", ({ connections: { closed_per_s: c } }) => c.done + c.client + c.expired + c.aged],
      ["shed", "amber", ({ connections: { closed_per_s: c } }) => c.shed + c.drain],
      ["broken", "red", ({ connections: { closed_per_s: c } }) => c.error + c.timeout],
    ),
  ],
  Events: [
    chart(
      "Events a second",
      amount,
      4,
      ["sent", "blue", (s) => s.events.sent_per_s],
      ["received", "violet", (s) => s.events.received_per_s],
    ),
    chart(
      "Lag to the socket, p99",
      duration,
      10,
      ["lossless", "blue", (s) => s.events.lag_ms.lossless?.p99],
      ["final", "green", (s) => s.events.lag_ms.final?.p99],
      ["progress", "violet", (s) => s.events.lag_ms.latest?.p99],
    ),
    chart("Bytes out a second", bytes, 1000, ["sent", "blue", (s) => s.events.bytes_per_s]),
  ],
  Jobs: [
    chart(
      "Unfinished jobs",
      amount,
      4,
      ["running", "blue", (s) => s.jobs.running],
      ["pending", "amber", (s) => s.jobs.pending],
      ["waiting", "violet", (s) => s.jobs.waiting],
    ),
    chart(
      "Ended a second",
      amount,
      1,
      ["completed", "green", (s) => s.jobs.ended_per_s.completed],
      ["failed", "red", (s) => s.jobs.ended_per_s.failed],
      ["canceled", "grey", (s) => s.jobs.ended_per_s.canceled],
    ),
    chart(
      "Time taken, p99",
      duration,
      1000,
      ["to run", "blue", (s) => s.jobs.run_ms?.p99],
      ["to start", "amber", (s) => s.jobs.wait_ms?.p99],
    ),
  ],
  Pressure: [
    chart(
      "Delay on the worst replica",
      duration,
      10,
      ["store", "blue", (s) => s.pressure.store_latency_ms],
      ["event loop", "violet", (s) => s.pressure.loop_delay_ms],
    ),
    chart(
      "Relief a second",
      amount,
      1,
      ["conflated", "blue", (s) => s.events.conflated_per_s],
      ["pauses", "amber", (s) => s.pressure.pauses_per_s],
      ["rejected", "red", (s) => s.events.rejected_per_s],
    ),
    chart("Fullest queue", percent, 1, [
      "full",
      "blue",
      (s) => Math.max(0, ...s.pressure.queues.map(fullness)),
    ]),
  ],
};

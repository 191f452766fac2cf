import { dirname, join } from "node:path";
import { binary, Process, sleep } from "../../tests/support/index.mjs";
import { cpuMicroseconds, memoryBytes, onGeneratorCore } from "./usage.mjs";

const longestRun = 600_000;

/**
 * Opens streams on a server's channels, and gives a function that publishes to them and waits until every reader
 * has every event. `load` has the fields of Plan in bench/generator/main.cpp.
 */
export async function openStreams(t, server, load) {
  const { port, subscribe, publish, before = "", after = "" } = server;
  const defaults = { readers: 1, connections: 50, requests: 1, batch: 1, warm_up: 0 };
  const [command, ...args] = [...onGeneratorCore, join(dirname(binary), "load-generator")];
  const generator = new Process(t, command, args, { name: "load-generator" });
  generator.stdin.write(
    `${JSON.stringify({ port, subscribe, publish, before, after, ...defaults, ...load })}\n`,
  );
  await generator.printed(/^open\n/, longestRun);

  return async () => {
    const cpuBefore = cpuMicroseconds(server.pids);
    generator.stdin.write("\n");
    const { seconds, deliveries, p99_us } = JSON.parse((await generator.printed(/\{.*\}/, longestRun))[0]);
    const cpu = cpuMicroseconds(server.pids) - cpuBefore;
    return { perSecond: deliveries / seconds, cpuEach: cpu / deliveries, p99: p99_us / 1000 };
  };
}

export const deliver = async (t, server, load) => (await openStreams(t, server, load))();

/** The memory that an idle stream takes. Each then gets an event, which shows that it was really open. */
export async function idleStreamBytes(t, server) {
  const before = memoryBytes(server.pids);
  const publish = await openStreams(t, server, { bursts: server.publish.length });
  await sleep(2000);
  const bytes = (memoryBytes(server.pids) - before) / server.subscribe.length;
  await publish();
  return bytes;
}

const head = (line, headers) =>
  [
    `${line} HTTP/1.1`,
    "Host: 127.0.0.1",
    ...Object.entries(headers).map((field) => field.join(": ")),
    "",
  ].join("\r\n");
export const subscription = (path, headers) =>
  `${head(`GET ${path}`, { Accept: "text/event-stream", ...headers })}\r\n`;
export const publication = (path, headers = {}) => head(`POST ${path}`, headers);

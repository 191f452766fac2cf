import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, keys, tempFolder } from "../support/index.mjs";

/** Starts `weir work TYPE` with the worker key, and waits until it claims. A string is a shell script. */
export async function startWorker(weir, command, { type = "demo", args = [], env } = {}) {
  const words = typeof command === "string" ? ["sh", "-c", command] : command;
  const worker = weir.spawn(["work", type, ...args, "--", ...words], {
    env: { WEIR_KEY: keys.worker, ...env },
  });
  await worker.printed(/waiting for jobs/);
  return worker;
}

/** Submits a job, and gives it with a reader of its events. */
export async function submitAndWatch(weir, fields) {
  const { id } = await weir.submit("demo", fields);
  return { id, reader: await weir.watch(id) };
}

/** A point in a script (`gate.wait`) that it passes only once the test has called `open()`. */
export function makeGate(t) {
  const path = join(tempFolder(t), "open");
  return { path, wait: `until [ -e ${path} ]; do sleep 0.05; done`, open: () => writeFileSync(path, "") };
}

/** A script that logs its own pid and those of a child and of one that ignores SIGTERM, then waits. */
export const family = `sleep 600 & child=$!; (trap '' TERM; exec sleep 600) & echo "$$ $child $!"; wait`;

export async function pidsOfFamily(reader) {
  return (await reader.event("job.log")).data.split(" ");
}

/** A zombie has ended: whether it is collected is up to the machine's first process. */
export function isRunning(pid) {
  return existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
}

export const allEnded = (pids) => eventually(() => !pids.some(isRunning));

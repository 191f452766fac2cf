import { readdirSync, readFileSync } from "node:fs";

/** Servers and their Redis share one core, and whatever loads them has the other. */
export const onServerCore = ["taskset", "--cpu-list", "0"];
export const onGeneratorCore = ["taskset", "--cpu-list", "1"];

const sum = (values) => values.reduce((a, b) => a + b, 0);
const ofThreads = (pid, file) =>
  readdirSync(`/proc/${pid}/task`).map((thread) =>
    readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8"),
  );
const withChildren = (pids) =>
  pids.flatMap((pid) => [pid, ...(ofThreads(pid, "children").join("").match(/\d+/g) ?? [])]);

/** The CPU time, user and system, that these processes and their children have used. */
export const cpuMicroseconds = (pids) =>
  sum(withChildren(pids).flatMap((pid) => ofThreads(pid, "schedstat").map((line) => parseInt(line) / 1000)));

/** Their proportional set size. It leaves out the kernel's socket buffers. */
export const memoryBytes = (pids) =>
  sum(
    withChildren(pids).map(
      (pid) => 1024 * /^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1],
    ),
  );

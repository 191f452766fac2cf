import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** Servers and their store share one core, and whatever loads them has the other. */
export const onServerCore = ["taskset", "--cpu-list", "0"];
export const onGeneratorCore = ["taskset", "--cpu-list", "1"];

const sum = (values) => values.reduce((a, b) => a + b, 0);
const ofThreads = (pid, file) =>
  readdirSync(`/proc/${pid}/task`).map((thread) =>
    readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8"),
  );
const withChildren = (pids) =>
  pids.flatMap((pid) => [pid, ...(ofThreads(pid, "children").join("").match(/\d+/g) ?? [])]);

/** Moves a running process and its children there. Those that it starts later follow. */
export function pinToServerCore(pid) {
  const [taskset, ...core] = onServerCore;
  for (const each of withChildren([pid])) execFileSync(taskset, ["--all-tasks", "--pid", ...core, `${each}`]);
}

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

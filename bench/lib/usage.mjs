import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

/** Servers and their store share one core, and whatever loads them has the other. */
export const onServerCore = ["taskset", "--cpu-list", "0"];
export const onGeneratorCore = ["taskset", "--cpu-list", "1"];

const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The file of each of the process's threads, but for one that ends meanwhile. */
const ofThreads = (pid, file) =>
  readdirSync(`/proc/${pid}/task`).flatMap((thread) => {
    try {
      return readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8");
    } catch (error) {
      if (error.code === "ENOENT" || error.code === "ESRCH") return [];
      throw error;
    }
  });
const withChildren = (pids) =>
  pids.flatMap((pid) => [pid, ...(ofThreads(pid, "children").join("").match(/\d+/g) ?? [])]);

/** Moves a running process and its children there. Those that it starts later follow. */
export function pinToServerCore(pid) {
  const [taskset, ...core] = onServerCore;
  for (const each of withChildren([pid])) execFileSync(taskset, ["--all-tasks", "--pid", ...core, `${each}`]);
}

/** The process's CPU time, to a tick of 10 ms. */
function usedMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** The threads' own figures are exact, but only the process's has the threads that have ended. */
function cpuOfProcess(pid) {
  const ofLiving = sum(ofThreads(pid, "schedstat").map((line) => parseInt(line) / 1000));
  return Math.max(ofLiving, 1000 * usedMs(pid));
}

/** The CPU time, user and system, that these processes and their children have used. */
export const cpuMicroseconds = (pids) => sum(withChildren(pids).map(cpuOfProcess));

/** The milliseconds for which a virtual machine's host has kept its cores from running, summed over the cores. */
export const stolenMs = () => 10 * readFileSync("/proc/stat", "utf8").split(/\s+/)[8];

/** Their proportional set size. It leaves out the kernel's socket buffers. */
export const memoryBytes = (pids) =>
  sum(
    withChildren(pids).map(
      (pid) => 1024 * /^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1],
    ),
  );

/** Stops the process whenever it has used more than its share of a core, as a cgroup's quota would. Gives what ends that. */
export function capCpu(pid, share) {
  const mostCredit = 100 * share;
  let [credit, time, used] = [0, performance.now(), usedMs(pid)];
  const timer = setInterval(() => {
    const [timeBefore, usedBefore] = [time, used];
    [time, used] = [performance.now(), usedMs(pid)];
    credit = Math.min(credit + (time - timeBefore) * share - (used - usedBefore), mostCredit);
    process.kill(pid, credit < 0 ? "SIGSTOP" : "SIGCONT");
  }, 5);
  return () => {
    clearInterval(timer);
    process.kill(pid, "SIGCONT");
  };
}

import { spawn } from "node:child_process";
import { basename } from "node:path";
import { defer, eventually, patience, within } from "./test.mjs";

const crashSignals = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP", "SIGPIPE", "SIGXFSZ"];
const sanitizerReport = /(ERROR|WARNING): \w+Sanitizer|: runtime error: /;
const keptOutput = 32 * 1024 * 1024;

// The last resort, for a test file that is interrupted or runs out of time.
const running = new Set();
process.on("exit", () => running.forEach((child) => child.killGroup()));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

/** The developer's own WEIR_ settings stay out. Debian keeps haproxy and nginx in /usr/sbin. */
function cleanEnvironment() {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(WEIR_|NODE_TEST_)/.test(name));
  return { ...Object.fromEntries(inherited), PATH: `${process.env.PATH}:/usr/sbin` };
}

/**
 * A program that lives no longer than test `t`. Its output is shown if the test fails, and a crash or a
 * sanitizer's report fails the test. With `input`, its stdin is that text; otherwise write to `stdin`.
 */
export class Process {
  stdout = "";
  stderr = "";
  /** `{code, signal}`, once it has ended. */
  ended;
  #child;
  #closed;

  constructor(t, command, args = [], { env, cwd, input, name = basename(command) } = {}) {
    this.name = name;
    this.#child = spawn(command, args, { env: { ...cleanEnvironment(), ...env }, cwd, detached: true });
    this.pid = this.#child.pid;
    this.stdin = this.#child.stdin.on("error", () => {}); // A program need not read its input.
    if (input !== undefined) this.stdin.end(input);
    for (const output of ["stdout", "stderr"]) {
      this.#child[output].setEncoding("utf8").on("data", (text) => {
        this[output] += text;
        if (this[output].length > 2 * keptOutput) this[output] = this[output].slice(-keptOutput);
      });
    }
    this.#child.on("error", (error) => (this.stderr += `${error.message}\n`));
    this.#closed = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => {
        running.delete(this);
        resolve((this.ended = { code, signal }));
      });
    });
    running.add(this);
    defer(t, () => this.#finish(t));
  }

  signal(name) {
    this.#child.kill(name);
  }

  /** Waits for its end, and gives `{code, signal, stdout, stderr}`. */
  async exit(timeout = patience) {
    const ended = await within(timeout, `${this.name} to exit`, this.#closed);
    return { ...ended, stdout: this.stdout, stderr: this.stderr };
  }

  stop(signal = "SIGTERM") {
    this.signal(signal);
    return this.exit(2 * patience);
  }

  /** Waits until stdout or stderr matches, and gives the match. */
  async printed(pattern, timeout = patience) {
    const find = () => pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
    await eventually(() => find() ?? this.ended, { timeout, interval: 10 }).catch(() => {});
    if (!find()) throw new Error(`${this.name} did not print ${pattern}:\n${this.#tail()}`);
    return find();
  }

  /** Kills it and the children in its process group. */
  killGroup() {
    if (this.ended || !this.pid) return;
    try {
      process.kill(-this.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }

  #tail() {
    const lines = `${this.stdout.slice(-2000)}${this.stderr.slice(-12_000)}`.trimEnd().split("\n");
    return lines.slice(-60).join("\n");
  }

  async #finish(t) {
    this.killGroup();
    // A grandchild in a group of its own may still hold the pipes.
    await this.exit(2000).catch(() => [this.#child.stdout, this.#child.stderr].forEach((p) => p.destroy()));
    const { signal } = await this.exit();
    const report = sanitizerReport.exec(this.stderr);
    const crashed = report || crashSignals.includes(signal);
    const output = report
      ? this.stderr.slice(Math.max(0, report.index - 200)).slice(0, 12_000)
      : this.#tail();
    if ((crashed || !t.passed) && output) t.diagnostic(`${this.name} [${this.pid}] printed:\n${output}`);
    if (crashed) throw new Error(`${this.name} crashed: ${report?.[0] ?? signal}`);
  }
}

/** Runs a program to its end, and gives `{code, signal, stdout, stderr}`. */
export function run(t, command, args, { timeout, ...options } = {}) {
  return new Process(t, command, args, { input: "", ...options }).exit(timeout);
}

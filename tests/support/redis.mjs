import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { freePort } from "./net.mjs";
import { Process } from "./process.mjs";
import { eventually, tempFolder } from "./test.mjs";

/** Options for a Redis that loses nothing when it is killed. */
export const durable = { appendonly: "yes", appendfsync: "always" };

/**
 * One redis-server. `options` are its directives: `{maxmemory: "8mb", replicaof: [host, port]}`. It keeps an
 * append-only file that it never syncs. With `appendonly: "no"`, Weir needs `store.disposable`.
 */
export class Redis {
  /** The running or last Process. */
  process;
  #t;

  constructor(t, port, options) {
    this.#t = t;
    this.port = port;
    this.url = `redis://127.0.0.1:${port}`;
    this.options = {
      port,
      bind: "127.0.0.1",
      dir: tempFolder(t),
      save: "",
      appendonly: "yes",
      appendfsync: "no",
      ...options,
    };
  }

  async start() {
    const args = Object.entries(this.options).flatMap(([name, value]) => [`--${name}`, value].flat());
    this.process = new Process(this.#t, "redis-server", args.map(String));
    await this.process.printed(/Ready to accept connections/);
    return this;
  }

  stop(signal = "SIGKILL") {
    return this.process.stop(signal);
  }

  async restart(signal) {
    await this.stop(signal);
    return this.start();
  }

  /** Stops it where it is, with its connections open. */
  freeze() {
    this.process.signal("SIGSTOP");
  }

  thaw() {
    this.process.signal("SIGCONT");
  }

  /** Runs redis-cli against it, and gives what that prints. */
  async cli(...args) {
    const all = ["-h", "127.0.0.1", "-p", this.port, ...args].map(String);
    const { stdout } = await promisify(execFile)("redis-cli", all, { maxBuffer: 2 ** 28, timeout: 120_000 });
    return stdout.trimEnd();
  }

  /** A field of INFO. */
  async info(field) {
    return new RegExp(`^${field}:([^\\r\\n]*)`, "m").exec(await this.cli("info", "everything"))?.[1];
  }
}

export async function startRedis(t, options = {}) {
  return new Redis(t, await freePort(), options).start();
}

/** A Cluster of three masters, of which the last two begin at these slots. Gives `{url, nodes}`. */
export async function startRedisCluster(t, options = {}, boundaries = [5461, 10_923]) {
  const nodes = [];
  while (nodes.length < 3) {
    nodes.push(
      await startRedis(t, { "cluster-enabled": "yes", "cluster-port": await freePort(), ...options }),
    );
  }
  const slots = [0, ...boundaries, 16_384];
  for (const [index, node] of nodes.entries()) {
    assert.equal(await node.cli("cluster", "addslotsrange", slots[index], slots[index + 1] - 1), "OK");
    assert.equal(await node.cli("cluster", "set-config-epoch", index + 1), "OK");
  }
  for (const node of nodes.slice(1)) {
    await nodes[0].cli("cluster", "meet", "127.0.0.1", node.port, node.options["cluster-port"]);
  }
  for (const node of nodes) {
    await eventually(async () => /cluster_state:ok/.test(await node.cli("cluster", "info")), {
      interval: 200,
    });
  }
  return { url: `redis+cluster://${nodes.map((node) => `127.0.0.1:${node.port}`).join(",")}`, nodes };
}

import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Api } from "./api.mjs";
import { Process } from "./process.mjs";
import { tempFolder } from "./test.mjs";

export const root = resolve(import.meta.dirname, "../..");
export const binary = resolve(root, process.env.WEIR_BINARY ?? "build/release/weir");

export const keys = {
  admin: "test-admin-key-0123456789abcdef0123456789",
  app: "test-app-key-0123456789abcdef0123456789",
  worker: "test-worker-key-0123456789abcdef0123456789",
  monitor: "test-monitor-key-0123456789abcdef0123456789",
};
export const tokenSecret = "test-token-secret-0123456789abcdef0123456789";

const credentials = {
  ...Object.fromEntries(Object.entries(keys).map(([role, key]) => [`auth.${role}_key`, key])),
  "auth.token_secret": tokenSecret,
};

/** Keeps a busy test machine from passing for an overloaded replica or a dead store. */
const tolerance = {
  "load.loop_delay_busy": "30s",
  "load.loop_delay_overloaded": "60s",
  "load.delivery_lag_busy": "30s",
  "load.delivery_lag_overloaded": "60s",
  "load.store_latency_busy": "30s",
  "load.store_latency_overloaded": "60s",
  "store.timeout": "10s",
};

/**
 * One `weir serve`. It is an Api with the admin key; `as(keys.app)` gives one with another.
 *
 * Options:
 *   settings  {"a.b_c": value}, given with --set. `undefined` takes away one of the harness's own.
 *   config    The text of a settings file, kept at `configPath`.
 *   store     A store's URL. The default is SQLite in `folder`.
 *   tolerant  false leaves the load thresholds and the store's timeout at Weir's defaults.
 *   args, env More arguments, and environment variables.
 *   program   Another build than `binary`.
 *   launcher  A command to run it under, such as ["prlimit", "--nofile=64"].
 */
export class Weir extends Api {
  /** The running or last Process. */
  process;
  port = 0;
  #t;

  constructor(t, options = {}) {
    const folder = tempFolder(t);
    super(t, undefined, keys.admin);
    this.#t = t;
    this.folder = folder;
    this.configPath = join(folder, "weir.toml");
    this.options = { store: `sqlite:${join(folder, "weir.db")}`, tolerant: true, ...options };
  }

  /** Runs it without waiting until it serves. `changes` are options, and hold from now on. */
  launch(changes = {}) {
    const settings = { ...this.options.settings, ...changes.settings };
    this.options = { ...this.options, ...changes, settings };
    const { store, config, tolerant, args = [], env, launcher = [], program = binary } = this.options;
    if (config !== undefined) writeFileSync(this.configPath, config);
    const assignments = Object.entries({ ...credentials, ...(tolerant && tolerance), ...settings })
      .filter(([, value]) => value !== undefined)
      .flatMap(([key, value]) => ["--set", `${key}=${value}`]);
    const [command, ...rest] = [
      ...launcher,
      ...[program, "serve", "--listen", `127.0.0.1:${this.port}`],
      ...(store ? ["--store", store] : []),
      ...(config === undefined ? [] : ["--config", this.configPath]),
      ...assignments,
      ...args,
    ];
    this.process = this.#spawn(command, rest, { env, name: "weir serve" });
    return this.process;
  }

  /** Starts it, on the port and store of last time if it ran before, and waits until it serves. */
  async start(changes) {
    const [, url, port] = await this.launch(changes).printed(/^weir listening on (http:\S+:(\d+))\n/m);
    Object.assign(this, { url, port: Number(port) });
    return this;
  }

  /** Gives `{code, signal, stdout, stderr}`. SIGTERM drains; SIGKILL does not. */
  stop(signal = "SIGTERM") {
    return this.process.stop(signal);
  }

  async restart({ signal, ...changes } = {}) {
    await this.stop(signal);
    return this.start(changes);
  }

  /** Rewrites the settings file and sends SIGHUP. */
  reload(config) {
    this.options.config = config;
    writeFileSync(this.configPath, config);
    this.process.signal("SIGHUP");
  }

  get logs() {
    return this.process.stderr;
  }

  /** Starts `weir ARGS...` as a client of this server, with the admin key, and gives its Process. */
  spawn(args, { env, ...options } = {}) {
    const client = { WEIR_URL: this.url, WEIR_KEY: keys.admin, ...env };
    return this.#spawn(binary, args, { env: client, name: `weir ${args[0]}`, ...options });
  }

  /** The same, to its end: gives `{code, signal, stdout, stderr}`. */
  cli(args, { timeout, ...options } = {}) {
    return this.spawn(args, { input: "", ...options }).exit(timeout);
  }

  #spawn(command, args, { env, ...options }) {
    return new Process(this.#t, command, args, { env: { XDG_STATE_HOME: this.folder, ...env }, ...options });
  }
}

/** Starts a Weir that lives as long as test `t`. `options.types` is `{name: definition}` to declare. */
export async function startWeir(t, { types = {}, ...options } = {}) {
  const weir = await new Weir(t, options).start();
  for (const [name, definition] of Object.entries(types)) await weir.declare(name, definition);
  return weir;
}

/** Settings for tests that send more, or faster, than a user may by default. */
export const unlimited = Object.fromEntries(
  [
    "requests_per_user",
    "requests_per_ip",
    "running_jobs_per_user",
    "pending_jobs_per_user",
    "job_bytes_per_second",
    "job_events_per_second",
  ].map((name) => [`limits.${name}`, "off"]),
);

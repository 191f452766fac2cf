import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  appendFileSync,
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./net.mjs";
import { Process } from "./process.mjs";
import { defer, eventually, sharedBetweenTests, tempFolder } from "./test.mjs";

/** The role that Weir connects as. It is no superuser, and may only create schemas in its database. */
export const postgresRole = { name: "weir", password: "test-postgres-password" };

const execute = promisify(execFile);
const printedBy = (command, ...args) => execFileSync(command, args, { encoding: "utf8" }).trim();

let programs;
/** The path of one of PostgreSQL's programs, which Debian keeps off PATH. */
export const postgresProgram = (name) => join((programs ??= printedBy("pg_config", "--bindir")), name);

// PostgreSQL and PgBouncer refuse to run as root, so root runs them as nobody.
const nobody = 65_534;
const isRoot = process.getuid() === 0;
const unprivileged = isRoot ? [`--reuid=${nobody}`, `--regid=${nobody}`, "--clear-groups"] : [];

const runAsServer = (command, ...args) =>
  execute("setpriv", [...unprivileged, command, ...args], { cwd: "/" });

/** A temporary folder that the server's user owns. */
function serverFolder(t) {
  const folder = tempFolder(t);
  if (isRoot) chownSync(folder, nobody, nobody);
  return folder;
}

/** `weir` may connect only with its password, and the superuser only by the socket in the server's own folder. */
const initdbOptions = [
  ...["--username=postgres", "--auth-local=trust", "--auth-host=scram-sha-256"],
  ...["--encoding=UTF8", "--no-locale", "--wal-segsize=1", "--no-sync"],
];
const createRole = `CREATE ROLE ${postgresRole.name} LOGIN PASSWORD '${postgresRole.password}'`;
const createDatabase = (name) => [
  `CREATE DATABASE ${name}`,
  `GRANT CREATE ON DATABASE ${name} TO ${postgresRole.name}`,
];

/** A data folder to copy, kept in build/ since initdb takes ten times as long as a copy. */
async function template(t) {
  const setup = [createRole, ...createDatabase("weir")].join("\n");
  const recipe = [printedBy("pg_config", "--version"), initdbOptions, setup, process.getuid()].join();
  const cache = resolve(import.meta.dirname, "../../build/postgres");
  const path = join(cache, createHash("sha256").update(recipe).digest("hex").slice(0, 12));
  if (existsSync(path)) return path;

  const data = join(serverFolder(t), "data");
  await runAsServer(postgresProgram("initdb"), ...initdbOptions, data);
  const single = runAsServer(postgresProgram("postgres"), "--single", "-F", "-D", data, "postgres");
  single.child.stdin.end(`${setup}\n`);
  await single;
  mkdirSync(cache, { recursive: true });
  const draft = `${path}.${process.pid}.${Math.random()}`;
  await execute("cp", ["-a", data, draft]);
  try {
    renameSync(draft, path);
  } catch (error) {
    if (error.code !== "ENOTEMPTY") throw error;
    await execute("rm", ["-r", draft]); // Another test made it first.
  }
  return path;
}

function statusOf(pid) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return { state, parent: Number(parent) };
  } catch {
    return undefined; // It has ended.
  }
}

/** The server's first process. Each of its children has a process group of its own. */
class Postmaster extends Process {
  /** Signals it and its children, and gives their ids. It goes first, so a SIGSTOP misses no new child. */
  signalAll(name) {
    if (this.ended) return [];
    this.signal(name);
    const isChild = (entry) => /^\d+$/.test(entry) && statusOf(entry)?.parent === this.pid;
    const children = readdirSync("/proc").filter(isChild).map(Number);
    children.forEach((pid) => signalIfRunning(pid, name));
    return children;
  }

  /** SIGKILL would leave its shared memory behind. After SIGQUIT it ends its children, and frees that. */
  killGroup() {
    this.signalAll("SIGCONT");
    this.signal("SIGQUIT");
  }
}

function signalIfRunning(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

const shutdownSignals = { smart: "SIGTERM", fast: "SIGINT", immediate: "SIGQUIT" };
const urlOf = (port, database) =>
  `postgres://${postgresRole.name}:${postgresRole.password}@127.0.0.1:${port}/${database}`;

/**
 * One PostgreSQL server. `settings` are its parameters, such as `{max_connections: 10}`, and may be changed
 * before a start. It writes its log of changes before it replies, but syncs it only with `fsync: "on"`.
 */
export class Postgres {
  /** The running or last Process. */
  process;
  #t;

  constructor(t, port, settings) {
    this.#t = t;
    this.port = port;
    this.url = urlOf(port, "weir");
    /** The server's user owns it. It holds `data` and the socket. */
    this.folder = serverFolder(t);
    this.data = join(this.folder, "data");
    this.settings = {
      listen_addresses: "127.0.0.1",
      fsync: "off",
      shared_buffers: "32MB",
      max_connections: 200,
      max_wal_size: "1GB",
      wal_keep_size: "256MB",
      wal_retrieve_retry_interval: "200ms",
      dynamic_shared_memory_type: "mmap", // In the data folder, so a crash leaves nothing in /dev/shm.
      log_checkpoints: "off",
      ...settings,
    };
  }

  async start() {
    const settings = { ...this.settings, port: this.port, unix_socket_directories: this.folder };
    const args = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    const command = [
      ...unprivileged,
      "--pdeathsig=QUIT",
      postgresProgram("postgres"),
      "-D",
      this.data,
      ...args,
    ];
    this.process = new Postmaster(this.#t, "setpriv", command, { name: "postgres", cwd: "/" });
    await this.process.printed(/database system is ready to accept (read-only )?connections/);
    return this;
  }

  /** `how` is "smart", "fast" or "immediate", or a signal. SIGKILL is a crash. */
  stop(how = "fast") {
    return how === "SIGKILL" ? this.crash() : this.process.stop(shutdownSignals[how] ?? how);
  }

  /** Kills all its processes at once. */
  async crash() {
    if (this.process.ended) return this.process.exit();
    const lockFile = readFileSync(join(this.data, "postmaster.pid"), "utf8");
    const segment = lockFile.split("\n")[6].trim().split(/\s+/)[1];
    const children = this.process.signalAll("SIGSTOP");
    children.forEach((pid) => signalIfRunning(pid, "SIGKILL"));
    const ended = await this.process.stop("SIGKILL");
    await eventually(() => children.every((pid) => (statusOf(pid)?.state ?? "Z") === "Z"), { interval: 10 });
    await execute("ipcrm", ["--shmem-id", segment]);
    return ended;
  }

  async restart(how) {
    await this.stop(how);
    return this.start();
  }

  /** Stops all its processes where they are, with their connections open. */
  freeze() {
    this.process.signalAll("SIGSTOP");
  }

  thaw() {
    this.process.signalAll("SIGCONT");
  }

  /** How PostgreSQL's own programs connect to it as the superuser. */
  get superuser() {
    return [`--host=${this.folder}`, `--port=${this.port}`, "--username=postgres"];
  }

  /** Runs statements as the superuser, and gives the rows as lines, with `|` between columns. */
  async sql(text, database = "weir") {
    const options = ["--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1"];
    const psql = execute(postgresProgram("psql"), [...this.superuser, ...options, database], {
      maxBuffer: 2 ** 28,
      timeout: 120_000,
    });
    psql.child.stdin.on("error", () => {}).end(text); // A psql that cannot connect says so by its status.
    return (await psql).stdout.trimEnd();
  }

  /** What pg_dump prints. */
  async dump(database = "weir") {
    return (await execute(postgresProgram("pg_dump"), [...this.superuser, database], { maxBuffer: 2 ** 28 }))
      .stdout;
  }

  /** Makes another database, and gives its `{name, url, port, sql(text), dump()}`. */
  async createDatabase(name) {
    await this.sql(createDatabase(name).join(";\n"));
    return {
      name,
      url: urlOf(this.port, name),
      port: this.port,
      sql: (text) => this.sql(text, name),
      dump: () => this.dump(name),
    };
  }

  /** Changes parameters of the running server, other than those in `settings`. */
  async configure(settings) {
    const changes = Object.entries(settings).map(([name, value]) => `ALTER SYSTEM SET ${name} = '${value}';`);
    await this.sql(`${changes.join("\n")} SELECT pg_reload_conf();`);
  }

  /** Makes a standby the primary, and waits until it takes writes. */
  async promote() {
    await this.sql("SELECT pg_promote(wait => false)");
    await this.process.printed(/database system is ready to accept connections/);
  }
}

/** Starts a server for test `t` alone. Its `url` is for `postgresRole`. */
export async function startPostgres(t, settings = {}) {
  const postgres = new Postgres(t, await freePort(), settings);
  await execute("cp", ["-a", await template(t), postgres.data]);
  return postgres.start();
}

const sharedServer = sharedBetweenTests((scope) => startPostgres(scope, { max_connections: 400 }));
let databases = 0;

/** An empty database, on a server that the tests of this file share, so they must not stop or change it. */
export async function startPostgresDatabase(t) {
  const server = await sharedServer(t);
  const start = server.process.stderr.length;
  defer(t, () => {
    const output = server.process.stderr.slice(start).slice(-4000);
    if (!t.passed && output) t.diagnostic(`postgres printed:\n${output}`);
  });
  return server.createDatabase(`weir${++databases}`);
}

/**
 * Starts a standby of `primary`, and waits until it follows. With `synchronous` the primary's commits wait for it,
 * and with `slot` it follows through a replication slot. `port` may be that of a server that has ended.
 */
export async function startStandby(t, primary, { synchronous, slot, settings, port } = {}) {
  const standby = new Postgres(t, port ?? (await freePort()), { ...primary.settings, ...settings });
  const name = (standby.settings.cluster_name = `standby${standby.port}`);
  await runAsServer(
    postgresProgram("pg_basebackup"),
    ...[...primary.superuser, `--pgdata=${standby.data}`, "--checkpoint=fast", "--no-sync", "--no-manifest"],
    ...["--write-recovery-conf", ...(slot ? ["--create-slot", `--slot=${name}`] : [])],
  );
  // The copy has the primary's own slot and standbys among its parameters.
  appendFileSync(
    join(standby.data, "postgresql.auto.conf"),
    `primary_slot_name = '${slot ? name : ""}'\nsynchronous_standby_names = ''\n`,
  );
  // This comes first, since Weir does not start beside an asynchronous standby that it cannot see.
  if (synchronous) await primary.configure({ synchronous_standby_names: name });
  await standby.start();
  const state = `SELECT state, sync_state FROM pg_stat_replication WHERE application_name = '${name}'`;
  await eventually(async () => (await primary.sql(state)) === `streaming|${synchronous ? "sync" : "async"}`);
  return standby;
}

/** A URL that names all these servers, of which libpq picks the one that takes writes. */
export function primaryAmong(...servers) {
  const hosts = servers.map((server) => `127.0.0.1:${server.port}`).join(",");
  return `${servers[0].url.replace(/127\.0\.0\.1:\d+/, hosts)}?target_session_attrs=read-write`;
}

/** PgBouncer in transaction mode, before a server or a database. Gives `{url, port, process}`. */
export async function startPgBouncer(t, postgres, settings = {}) {
  const [folder, port] = [serverFolder(t), await freePort()];
  const [config, users] = [join(folder, "pgbouncer.ini"), join(folder, "users.txt")];
  const lines = Object.entries({
    listen_addr: "127.0.0.1",
    listen_port: port,
    unix_socket_dir: "",
    pool_mode: "transaction",
    auth_type: "scram-sha-256",
    auth_file: users,
    log_connections: 0,
    log_disconnections: 0,
    ...settings,
  }).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(users, `"${postgresRole.name}" "${postgresRole.password}"\n`);
  writeFileSync(
    config,
    `[databases]\n* = host=127.0.0.1 port=${postgres.port}\n[pgbouncer]\n${lines.join("")}`,
  );
  const command = [...unprivileged, "--pdeathsig=KILL", "pgbouncer", config];
  const process = new Process(t, "setpriv", command, { name: "pgbouncer", cwd: "/" });
  await process.printed(/process up/);
  return { url: urlOf(port, postgres.name ?? "weir"), port, process };
}

// Every kind of long work at once, under faults drawn from a seed.
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { listAll } from "../../../long-work/support.mjs";
import {
  assert,
  assertStatus,
  defer,
  eventually,
  range,
  sleep,
  startFleet,
  startWeir,
  tempFolder,
  unlimited,
  within,
} from "../../../support/index.mjs";
import { Follower, insist } from "../../clients.mjs";
import { kill, killStore, pause, seeded, Turns, Worker } from "../chaos.mjs";
import { deployments } from "../deployments.mjs";
import { lease, runningPerUser, types } from "./plan.mjs";

const settling = 90_000;
const schedules = ["first", "second"];
const formats = ["sse", "ndjson", "pages"];

async function startServers(t, store) {
  const settings = {
    ...unlimited,
    "limits.running_jobs_per_user": runningPerUser,
    "limits.streams_per_user": "off",
    "files.store": tempFolder(t),
    "server.threads": 2,
  };
  if (store === "sqlite") {
    const weir = await startWeir(t, { settings });
    return Object.assign(weir, { replicas: [weir] });
  }
  return startFleet(t, { store: await deployments[store](t), settings });
}

export class LongTrial {
  /** How often each kind of fault has fired. */
  fired = {};
  #submits = [];
  #lastOfKey = new Map();
  #followers = new Map();
  #turns = new Turns();
  #over = new AbortController();

  static async start(t, { seed, store }) {
    const fleet = await startServers(t, store);
    for (const [name, definition] of Object.entries(types)) await fleet.declare(name, definition);
    const workers = range(1, 3).map(() => new Worker(t, join(import.meta.dirname, "worker.mjs"), fleet.url));
    await Promise.all(workers.map((worker) => worker.start()));

    const trial = Object.assign(new LongTrial(), { fleet, workers, random: seeded(seed) });
    setMaxListeners(0, trial.#over.signal);
    defer(t, () => trial.#end());
    return trial;
  }

  /** Fires each kind of fault once a round. The long jobs span the rounds, and short ones come before each fault. */
  async run(rounds) {
    for (const name of schedules) {
      const schedule = { cron: "* * * * * *", overlap: "allow", job: { type: "tick", user: name } };
      assertStatus(await this.fleet.put(`/v1/schedules/${name}`, schedule), 200);
    }
    for (const n of range(1, 4))
      this.#submit("steps", { user: `stepper${n}`, input: { pause: 12 * rounds } });
    this.#submit("map", { user: "mapper", input: { width: 1000 } });

    const faults = this.#faults();
    for (const kind of range(1, rounds).flatMap(() => this.random.shuffle(Object.keys(faults)))) {
      this.#submitShortJobs();
      await sleep(300 + this.random.below(600));
      await this.#turns.begin(...faults[kind]());
      this.fired[kind] = (this.fired[kind] ?? 0) + 1;
      await sleep(300);
    }
    await this.#turns.all();
  }

  /** Waits for every job to end, and gives what the checker reads. */
  async history() {
    const { fleet } = this;
    const submitted = await within(settling, "the submits", Promise.all(this.#submits));
    for (const name of schedules) await this.#insist(`/v1/schedules/${name}`, { method: "DELETE" });

    // A job that never ends is for the checker to report.
    let jobs;
    const hasEnded = ({ status }) => /completed|failed/.test(status);
    const allEnded = async () => (jobs = await listAll(fleet)).every(hasEnded);
    const followers = [...this.#followers];
    const allRead = () =>
      followers.every(([, { seen }]) => seen.some(({ type }) => type === "job.completed"));
    await eventually(() => allRead() && allEnded(), { timeout: settling, interval: 300 }).catch(allEnded);

    const files = {};
    for (const { id } of jobs.filter(({ type }) => type === "file"))
      files[id] = (await fleet.get(`/v1/jobs/${id}/files/out.txt`)).text;
    const views = Object.fromEntries(followers.map(([id, { seen }]) => [id, seen]));
    return { submitted, jobs, views, files, journal: this.workers.flatMap((worker) => worker.journal) };
  }

  /** By kind, a function that draws [the target, what happens to it]. */
  #faults() {
    const { fleet, workers, random } = this;
    const { replicas, store } = fleet;
    const hit = (targets, fault, span) => {
      const target = random.pick(targets);
      return [target, () => fault(target, span)];
    };
    const killNode = (node, span) => killStore(store, node, span);
    return {
      "replica killed": () => hit(replicas, kill, random.below(500)),
      "replica paused": () => hit(replicas, pause, 300 + random.below(store ? 2000 : 500)),
      "worker killed": () => hit(workers, kill, random.below(500)),
      "worker paused": () => hit(workers, pause, lease + 500 + random.below(1000)),
      // SQLite dies with its replica.
      "store killed": () =>
        store
          ? [store, hit(store.nodes ?? [store], killNode, random.below(500))[1]]
          : hit(replicas, kill, random.below(500)),
    };
  }

  #submitShortJobs() {
    const { random } = this;
    const user = () => `user${random.below(12)}`;
    this.#submit("map", { user: user(), input: { width: 4 } });
    this.#submit("sleeper", { user: user(), input: { nap: 100 + random.below(900) } });
    this.#submit("file", { user: user() });
    for (const n of range(1, 4)) {
      this.#submit("capped", { user: user() });
      this.#submit("paced", { user: user() });
      this.#submit("keyed", { user: user(), concurrency_key: `key${n % 2}`, input: this.#submits.length });
    }
  }

  /** A job with a key waits until the one before it is accepted, so that their order is known. */
  #submit(type, fields) {
    const number = this.#submits.length;
    const request = {
      body: JSON.stringify({ type, ...fields }),
      headers: { "idempotency-key": `${number}` },
    };
    const send = async () => {
      const { status, body } = await this.#insist("/v1/jobs", request);
      assert.ok(status === 200 || status === 201, `a submit gave ${status}: ${JSON.stringify(body)}`);
      if (["steps", "map", "sleeper", "file"].includes(type)) {
        const format = formats[number % formats.length];
        this.#followers.set(body.id, new Follower(this.fleet, `/v1/jobs/${body.id}/events`, { format }));
      }
      return body.id;
    };
    const submit = Promise.resolve(this.#lastOfKey.get(fields.concurrency_key)).then(send);
    submit.catch(() => {}); // history() reports it.
    if (fields.concurrency_key) this.#lastOfKey.set(fields.concurrency_key, submit);
    this.#submits.push(submit);
  }

  #insist(path, request) {
    return insist(this.fleet, path, { ...request, signal: this.#over.signal });
  }

  #end() {
    this.#over.abort();
    for (const follower of this.#followers.values()) follower.stop();
  }
}

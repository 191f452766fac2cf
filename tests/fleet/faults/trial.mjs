// Three replicas behind HAProxy, workers and readers, under faults drawn from a seed.
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import {
  assert,
  defer,
  eventually,
  range,
  sleep,
  startFleet,
  unlimited,
  within,
} from "../../support/index.mjs";
import { Follower, insist } from "../clients.mjs";
import { kill, killStore, pause, seeded, Turns, Worker } from "./chaos.mjs";
import { deployments, failOvers, mayShowUnacknowledged } from "./deployments.mjs";
import { moveSlot } from "./slots.mjs";

const lease = 1500;
const users = range(1, 12).map((n) => `user${n}`);
const formats = ["sse", "ndjson", "pages"];
const settling = 120_000;

export class Trial {
  /** How often each kind of fault has fired. */
  fired = {};
  #submits = [];
  #followers = [];
  #turns = new Turns();
  #over = new AbortController();

  static async start(t, { seed, deployment, settings }) {
    const store = await deployments[deployment](t);
    const fleet = await startFleet(t, {
      store,
      settings: { ...unlimited, "limits.streams_per_user": "off", "server.threads": 2, ...settings },
    });
    await fleet.declare("steps", { lease_ms: lease, attempts: 100 });
    const workers = range(1, 3).map(() => new Worker(t, join(import.meta.dirname, "worker.mjs"), fleet.url));
    await Promise.all(workers.map((worker) => worker.start()));

    const trial = Object.assign(new Trial(), {
      fleet,
      workers,
      store,
      deployment,
      seed,
      random: seeded(seed),
    });
    setMaxListeners(0, trial.#over.signal);
    defer(t, () => trial.#end());
    const watchers = users.map((user) => trial.#follow(`/v1/users/${user}/events`, "sse"));
    await eventually(() => watchers.every(({ seen }) => seen.some(({ type }) => type === "system.ready")));
    return trial;
  }

  /** Fires each kind of fault once a round, and submits the jobs along the way. */
  async run({ rounds, jobs }) {
    const { fleet, workers, store, random } = this;
    // Each is [the target, what happens to it]. All chance is drawn here, so a seed fixes the schedule.
    const hit = (targets, fault, span) => {
      const target = random.pick(targets);
      return [target, () => fault(target, span)];
    };
    const faults = {
      "replica killed": () => hit(fleet.replicas, kill, random.below(1000)),
      "replica paused": () => hit(fleet.replicas, pause, 500 + random.below(2000)),
      "worker killed": () => hit(workers, kill, random.below(500)),
      "worker paused": () => hit(workers, pause, lease + 500 + random.below(1000)),
      ...(store.failOver
        ? { "store failed over": () => [store, () => this.failOver()] }
        : {
            "store restarted": () => [
              store,
              this.#restartStore(random.pick(store.nodes ?? [store]), random.below(500)),
            ],
          }),
    };
    const schedule = range(1, rounds).flatMap(() => random.shuffle(Object.keys(faults)));

    const moving = store.nodes && this.#moveSlots();
    moving?.catch(() => {});
    for (const [step, kind] of schedule.entries()) {
      while (this.#submits.length < (jobs * (step + 1)) / schedule.length) this.#submit();
      await sleep(300 + random.below(400));
      await this.#turns.begin(...faults[kind]());
      this.#count(kind);
      await sleep(300);
    }
    this.calm = true;
    await moving;
    await this.#turns.all();
  }

  /** Fails the store over, just after a submit that only the old primary has got. */
  failOver() {
    return failOvers[this.deployment](this.store, () => {
      this.#submit(seeded(this.seed));
      return Promise.race([this.#submits.at(-1), sleep(1500)]);
    });
  }

  /** Waits for every job to end, and gives what the checker reads. */
  async history() {
    const submitted = await within(settling, "the submits", Promise.all(this.#submits));
    const views = await (mayShowUnacknowledged(this.deployment)
      ? this.#viewsAfterwards()
      : this.#liveViews(submitted));
    const listed = (await this.#list()).map(({ id }) => id);
    const journal = this.workers.flatMap((worker) => worker.journal);
    return {
      submitted: submitted.map(({ id }) => id),
      listed,
      acknowledged: journal.filter((entry) => !entry.unexpected),
      unexpected: [
        ...journal.filter((entry) => entry.unexpected),
        ...this.#followers.flatMap(({ refusals }) =>
          refusals.filter((text) => /gave (500|4\d\d|204)/.test(text)),
        ),
      ],
      views,
    };
  }

  async #list() {
    const jobs = [];
    for (const user of users) {
      for (let after = ""; after !== null;) {
        const { body } = await this.#insist(`/v1/jobs?user=${user}&after=${after}`);
        jobs.push(...body.jobs);
        after = body.next ?? null;
      }
    }
    return jobs;
  }

  // Live readers may see an event that was never acknowledged, and be told of a gap once a failover drops it.
  async #viewsAfterwards() {
    const allEnded = async () => (await this.#list()).every(({ status }) => /completed|failed/.test(status));
    await eventually(allEnded, { timeout: settling, interval: 500 });
    const views = [];
    for (const { id, user } of await this.#list())
      views.push({ job: id, reader: user, events: await this.fleet.events(id) });
    return views;
  }

  async #liveViews(submitted) {
    const ends = () =>
      this.#followers.flatMap(({ seen }) =>
        seen.filter(({ type }) => /^job\.(completed|failed)$/.test(type)),
      );
    // A reader that never sees an end is for the checker to report.
    await eventually(() => ends().length >= 2 * submitted.length, { timeout: settling, interval: 200 }).catch(
      () => {},
    );
    return submitted.flatMap(({ id, user, follower }) => {
      const ofUser = this.#followers[users.indexOf(user)].seen;
      return [
        { job: id, reader: follower.format, events: follower.seen },
        {
          job: id,
          reader: user,
          events: ofUser.filter(({ job, type }) => job === id || type === "system.gap"),
        },
      ];
    });
  }

  #submit(random = this.random) {
    const key = `job-${this.#submits.length}`;
    const [user, format] = [random.pick(users), random.pick(formats)];
    const request = { body: JSON.stringify({ type: "steps", user }), headers: { "idempotency-key": key } };
    const submit = this.#insist("/v1/jobs", request).then(({ status, body }) => {
      assert.ok(status === 200 || status === 201, `a submit gave ${status}: ${JSON.stringify(body)}`);
      return { id: body.id, user, follower: this.#follow(`/v1/jobs/${body.id}/events`, format) };
    });
    submit.catch(() => {}); // history() reports it.
    this.#submits.push(submit);
  }

  #insist(path, request) {
    return insist(this.fleet, path, { ...request, signal: this.#over.signal });
  }

  #follow(path, format) {
    this.#followers.push(new Follower(this.fleet, path, { format }));
    return this.#followers.at(-1);
  }

  #restartStore(node, span) {
    return () => killStore(this.store, node, span);
  }

  async #moveSlots() {
    const random = seeded(this.seed);
    while (!this.calm && !this.#over.signal.aborted) {
      await sleep(200);
      await this.#turns.begin(this.store, async () => {
        await moveSlot(this.store.nodes, random);
        this.#count("slot moved");
      });
    }
  }

  #count(kind) {
    this.fired[kind] = (this.fired[kind] ?? 0) + 1;
  }

  #end() {
    this.#over.abort();
    for (const follower of this.#followers) follower.stop();
  }
}

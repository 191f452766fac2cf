// The faults themselves, and the chance that draws them.
import { eventually, keys, Process, sleep } from "../../support/index.mjs";

/** Park and Miller's generator. */
export function seeded(seed) {
  let state = (seed % 2_147_483_646) + 1;
  const below = (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
  return {
    below,
    pick: (items) => items[below(items.length)],
    shuffle: (items) =>
      items
        .map((item) => [below(2 ** 30), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}

/** A worker's program, which prints a journal. */
export class Worker {
  lives = [];

  constructor(t, program, url) {
    const args = [program, url, keys.worker];
    this.start = () => {
      this.lives.push((this.process = new Process(t, process.execPath, args, { name: "worker" })));
      return this.process.printed(/working/);
    };
  }

  /** A kill may cut its last line short. */
  get journal() {
    return this.lives.flatMap(({ stdout }) => stdout.split("\n").slice(0, -1).map(JSON.parse));
  }
}

export async function pause({ process }, span) {
  process.signal("SIGSTOP");
  await sleep(span);
  process.signal("SIGCONT");
}

export async function kill(target, span) {
  await (target.crash?.() ?? target.process.stop("SIGKILL"));
  await sleep(span);
  await target.start();
}

/** Kills one server of `store`, and waits until a Cluster is whole again. */
export async function killStore(store, node, span) {
  await kill(node, span);
  if (store.nodes) await eventually(async () => /state:ok/.test(await node.cli("cluster", "info")));
}

/** Faults overlap, but each target suffers one at a time. */
export class Turns {
  #last = new Map();

  /** Resolves when `action` begins. */
  async begin(target, action) {
    const before = this.#last.get(target) ?? Promise.resolve();
    const done = before.then(action);
    done.catch(() => {}); // The next in line, or all(), reports it.
    this.#last.set(target, done);
    await before;
  }

  all() {
    return Promise.all(this.#last.values());
  }
}

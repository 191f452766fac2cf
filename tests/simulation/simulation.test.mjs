import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { assert, root, run, test } from "../support/index.mjs";

const simulator = join(root, "build/release/simulator");
const bugs = join(import.meta.dirname, "bugs");
const timeout = 400_000;
const simulate = (t, ...args) => run(t, simulator, args, { timeout });

const patches = readdirSync(bugs).map((name) => join(bugs, name));
const seedsThatFindBugs = patches.flatMap(
  (patch) => /^Seed: (\d+)$/m.exec(readFileSync(patch, "utf8"))?.[1] ?? [],
);

test(
  "the promises hold through every kind of fault, and for each seed that found a bug",
  { timeout },
  async (t) => {
    const seeds = new Set([
      ...Array.from({ length: 60 }, (_, index) => `${index + 1}`),
      ...seedsThatFindBugs,
    ]);
    const { code, stdout } = await simulate(t, "--faults", ...seeds);
    assert.equal(code, 0, stdout);
    assert.match(stdout, new RegExp(`^0 of ${seeds.size} seeds failed`, "m"));
    assert.doesNotMatch(stdout, /^ +0 {2}/m, "one kind of fault never struck");
  },
);

test("a seed gives the same timeline and log each time, and another seed does not", async (t) => {
  const trace = async (seed) => {
    const { stdout, stderr } = await simulate(t, "--timeline", "--log", seed);
    assert.match(stdout, /END +the digest of all requests and store calls is [0-9a-f]{16}/);
    return stdout + stderr;
  };
  const [first, again, other] = [await trace("7"), await trace("7"), await trace("8")];
  assert.ok(first === again, "the two runs differ");
  assert.ok(first !== other);
});

test("each planted bug still fits the code", async (t) => {
  assert.ok(patches.length >= 10);
  for (const patch of patches) {
    const { code, stderr } = await run(t, "git", ["apply", "--check", patch], { cwd: root });
    assert.equal(code, 0, `${patch}: ${stderr}`);
  }
});

test("each bug that Weir once had names a test that exists", () => {
  const folder = join(root, "tests/simulated");
  const sources = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  for (const patch of patches.filter((each) => basename(each).startsWith("found-"))) {
    const [, suite, name] = /^Test: (\w+)\.(\w+)$/m.exec(readFileSync(patch, "utf8")) ?? [];
    assert.ok(
      sources.some((source) => source.includes(`(${suite}, ${name})`)),
      patch,
    );
  }
});

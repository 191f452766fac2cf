// node clang-tidy.mjs BUILD_FOLDER [MODULE...]
// Runs clang-tidy on the targets of a unity build that have changed since they passed. Most of its time goes to
// headers, so the modules of one top folder are checked as one file, and so are their tests.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, homedir } from "node:os";
import { join, relative, resolve } from "node:path";
import { promisify } from "node:util";

const [buildFolder, ...modules] = process.argv.slice(2);
const database = join(buildFolder, "compile_commands.json");
const passes = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "weir", "clang-tidy");
const jobs = Number(process.env.WEIR_DEV_JOBS || availableParallelism());

const run = (command, args) => promisify(execFile)(command, args, { maxBuffer: 2 ** 28 });
const digestOf = (text) => createHash("sha256").update(text.replaceAll(process.cwd(), "")).digest("hex");

const { stdout: version } = await run("clang-tidy-22", ["--version"]);
const checks = /version \S+/.exec(version) + readFileSync(".clang-tidy", "utf8");

function selectUnits() {
  const units = JSON.parse(readFileSync(database, "utf8")).map((unit) => ({
    ...unit,
    target: /CMakeFiles\/([^/]+)\.dir\//.exec(unit.command)[1],
  }));
  const isIn = (module, { target, file }) =>
    [`weir_${module}`, `${module}_test`, module].includes(target) || file.includes(`/${module}/CMakeFiles/`);
  const unknown = modules.find((module) => !units.some((unit) => isIn(module, unit)));
  if (unknown) {
    console.error(
      `There is no module ${unknown}. The targets are ${units.map((unit) => unit.target).join(", ")}.`,
    );
    process.exit(64);
  }
  return units.filter((unit) => modules.length === 0 || modules.some((module) => isIn(module, unit)));
}

/** Gives each unit's file with all that it includes. */
async function findIncludes() {
  // A unit that does not compile is left out, and clang-tidy then says why.
  const scan = run("clang-scan-deps-22", ["--compilation-database", database, "--format=experimental-full"]);
  const { stdout } = await scan.catch((error) => error);
  const commands = JSON.parse(stdout || "{}")["translation-units"]?.flatMap((unit) => unit.commands) ?? [];
  return new Map(commands.map((command) => [command["input-file"], command["file-deps"]]));
}

/** Gives the file that remembers each unit's pass. It is named after all that could change the outcome. */
function passesOf(units, includes) {
  const digests = new Map();
  const digestOfFile = (file) =>
    digests.get(file) ?? digests.set(file, digestOf(readFileSync(file, "utf8"))).get(file);
  return units.map(({ file, command }) => {
    const contents = includes.get(file)?.map(digestOfFile) ?? Math.random();
    return join(passes, digestOf(`${checks}${command}${contents}`));
  });
}

/** Each program has a `main` of its own, so only modules and their tests can be joined. */
function groupOf({ target, file }) {
  const folder = relative(buildFolder, file).split("/").slice(0, 2).join("-");
  return target.startsWith("weir_") ? folder : target.endsWith("_test") ? `${folder}-tests` : target;
}

/** Writes a file that includes the units, and gives clang-tidy's arguments for it. */
function joinUnits(name, units) {
  const file = resolve(buildFolder, `${name}.joined.cpp`);
  writeFileSync(file, units.map((unit) => `#include "${unit.file}"\n`).join(""));
  const flags = units.flatMap(({ command }) =>
    command
      .replace(/ -o \S+ -c \S+/, "")
      .replaceAll("-isystem ", "-isystem")
      .replaceAll('\\"', '"')
      .split(/ +/)
      .slice(1),
  );
  return [file, "--config-file=.clang-tidy", "--", ...new Set(flags)];
}

async function check(name, units) {
  const [started, before] = [Date.now(), passesOf(units, includes)];
  try {
    await run("clang-tidy-22", ["--quiet", ...joinUnits(name, units)]);
    // A file edited during the check may not be the one that passed.
    for (const pass of passesOf(units, includes)) if (before.includes(pass)) writeFileSync(pass, "");
    console.log(`${name}: passed in ${Math.round((Date.now() - started) / 1000)} s`);
  } catch (error) {
    console.log(`${name}: FAILED\n${error.stdout || error.message}`);
    process.exitCode = 1;
  }
}

mkdirSync(passes, { recursive: true });
const [units, includes] = [selectUnits(), await findIncludes()];
const hasPassed = passesOf(units, includes).map(existsSync);
const groups = new Map();
for (const unit of units.filter((_, index) => !hasPassed[index])) {
  groups.set(groupOf(unit), [...(groups.get(groupOf(unit)) ?? []), unit]);
}
console.log(`${hasPassed.filter(Boolean).length} of ${units.length} targets are unchanged since they passed`);
const queue = [...groups].sort(([, some], [, others]) => others.length - some.length);
await Promise.all(
  Array.from({ length: jobs }, async () => {
    while (queue.length > 0) await check(...queue.shift());
  }),
);

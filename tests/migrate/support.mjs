import { join } from "node:path";
import { assert, binary, Process, startSharedStore, tempFolder } from "../support/index.mjs";

export const kinds = ["sqlite", "redis", "postgres"];

/** The URL of an empty store. */
export async function emptyStore(t, kind) {
  if (kind === "sqlite") return `sqlite:${join(tempFolder(t), "weir.db")}`;
  return (await startSharedStore(t, { kind })).url;
}

export const startMigration = (t, from, to, ...more) =>
  new Process(t, binary, ["migrate", "--from", from, "--to", to, ...more], { input: "" });

/** Runs a migration that must succeed, and gives `{stdout, stderr}`. */
export async function migrate(...args) {
  const outcome = await startMigration(...args).exit();
  assert.equal(outcome.code, 0, outcome.stderr);
  return outcome;
}

/** Checks that a process ends with this code and such a message, and gives the message. */
export async function assertRefused(process, code, message) {
  const outcome = await process.exit();
  assert.match(outcome.stderr, message);
  assert.equal(outcome.code, code);
  return outcome.stderr;
}

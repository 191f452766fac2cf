import { join } from "node:path";
import { assert, run } from "../../tests/support/index.mjs";
import { onGeneratorCore } from "../lib/usage.mjs";

/** Runs job-driver.mjs on the generator's core, and gives its figure. */
export async function driveJobs(t, measure, system, url, count) {
  const driver = [process.execPath, join(import.meta.dirname, "job-driver.mjs"), measure, system, url, count];
  const [command, ...args] = [...onGeneratorCore, ...driver];
  const { code, stdout, stderr } = await run(t, command, args, { timeout: 600_000 });
  assert.equal(code, 0, stderr);
  return Number(stdout);
}

import { join } from "node:path";
import { assert, run } from "../../tests/support/index.mjs";
import { onGeneratorCore } from "../lib/usage.mjs";

/** Runs so many empty jobs through "weir" or "bullmq", and gives the jobs a second. */
export async function driveJobs(t, system, url, count) {
  const driver = [process.execPath, join(import.meta.dirname, "job-driver.mjs"), system, url, count];
  const [command, ...args] = [...onGeneratorCore, ...driver];
  const { code, stdout, stderr } = await run(t, command, args, { timeout: 600_000 });
  assert.equal(code, 0, stderr);
  return count / Number(stdout);
}

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import { assert, Process, root, tempFolder } from "../../support/index.mjs";

const suite = join(root, "node_modules/@modelcontextprotocol/conformance");
const readYaml = (path) => yaml.load(readFileSync(path, "utf8"));

/** Runs the official suite for one revision. Gives `{scenario: [what failed]}`, unscored scenarios included. */
async function runSuite(t, url, revision) {
  const results = tempFolder(t);
  const node = ["--import", join(import.meta.dirname, "node20.mjs"), join(suite, "dist/index.js")];
  const args = [...node, "server", "--url", url, "--requirements", revision, "--output-dir", results];
  await new Process(t, process.execPath, args, { cwd: results, name: "conformance" }).exit(280_000);
  const faults = {};
  for (const folder of readdirSync(results)) {
    const checks = JSON.parse(readFileSync(join(results, folder, "checks.json"), "utf8"));
    faults[/^server-(.+)-\d{4}-\d\d-\d\dT/.exec(folder)[1]] = checks
      .filter(({ status }) => status === "FAILURE" || status === "WARNING")
      .map(({ id, errorMessage }) => `${id}: ${errorMessage}`);
  }
  return faults;
}

/**
 * Holds the MCP server at `url` to every scenario of a revision, or only to those that it scores. A warning counts
 * as a failure. Gives the number that passed.
 */
export async function assertConforms(t, url, revision, { onlyScored = false } = {}) {
  const faults = await runSuite(t, url, revision);
  const scored = readYaml(join(suite, `requirements/${revision}.yaml`)).server;
  const notRun = scored.filter((name) => !faults[name]);
  assert.deepEqual(notRun, [], "these scenarios did not run");

  const held = onlyScored ? scored : Object.keys(faults);
  assert.deepEqual(
    held.flatMap((name) => faults[name]),
    [],
  );
  return held.length;
}

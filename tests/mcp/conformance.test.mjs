import { join } from "node:path";
import { startWeir, test, unlimited } from "../support/index.mjs";
import { assertConforms } from "./conformance/run.mjs";
import { fixtureTools } from "./conformance/tools.mjs";
import { offerTools } from "./worker.mjs";

const expectedFailures = join(import.meta.dirname, "conformance/expected-failures.yaml");
const settings = { ...unlimited, "mcp.anonymous_user": "suite", "store.sync": false };

for (const revision of ["2025-11-25", "2026-07-28"]) {
  test(`job types pass the official conformance suite for ${revision}`, { timeout: 300_000 }, async (t) => {
    const weir = await startWeir(t, { settings });
    await offerTools(t, weir, fixtureTools(weir));
    const passed = await assertConforms(t, `${weir.url}/mcp`, revision, expectedFailures);
    t.diagnostic(`${passed.length} scenarios passed`);
  });
}

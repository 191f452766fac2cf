import { connect, fixture, wrap } from "../bridge/support.mjs";
import { startWeir, test, unlimited } from "../support/index.mjs";
import { assertConforms } from "./conformance/run.mjs";
import { fixtureTools } from "./conformance/tools.mjs";
import { offerTools } from "./worker.mjs";

const settings = { ...unlimited, "mcp.anonymous_user": "suite", "store.sync": false };

// A job type cannot be a prompt or a resource, so a wrapped server has those.
const wrapped = [
  "test_simple_prompt",
  "test_prompt_with_arguments",
  "test_prompt_with_embedded_resource",
  "test_prompt_with_image",
  "test_input_required_result_prompt",
  "test_trigger_prompt_change",
];

for (const [era, revision] of Object.entries({ legacy: "2025-11-25", modern: "2026-07-28" })) {
  test(`job types pass the whole conformance suite for ${revision}`, { timeout: 300_000 }, async (t) => {
    const weir = await startWeir(t, { settings });
    await offerTools(t, weir, fixtureTools(weir));
    await wrap(t, weir, fixture(era), { args: ["--only", wrapped.join(",")] });
    // Some scenarios wait only half a second, which is too little for the user's process to start.
    await (await connect(t, weir, { user: "suite" })).call("test_trigger_prompt_change");
    t.diagnostic(`${await assertConforms(t, `${weir.url}/mcp`, revision)} scenarios passed`);
  });
}

// The tools that the conformance suite calls by name. Each is a job type, worked through the REST API.
import { randomUUID } from "node:crypto";
import { log, progress, sleep } from "../../support/index.mjs";

const text = (words) => ({ type: "text", text: words });
const say = (words) => ({ content: [text(words)] });
const string = { type: "string" };
const fields = (properties) => ({ type: "object", properties, required: Object.keys(properties) });

const image = { type: "image", mimeType: "image/gif", data: "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=" };
const audio = {
  type: "audio",
  mimeType: "audio/wav",
  data: "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==",
};
const resource = {
  type: "resource",
  resource: { uri: "test://note", mimeType: "text/plain", text: "A note" },
};

const plain = (key, properties) => ({ key, message: `Please fill in ${key}`, schema: fields(properties) });
const form = (key, properties, message = "Please fill this in") => ({
  key,
  kind: "elicitation",
  params: { message, requestedSchema: { type: "object", properties } },
});
const sample = (key, prompt) => ({
  key,
  kind: "sampling",
  params: { messages: [{ role: "user", content: text(prompt) }], maxTokens: 100 },
});
const roots = { key: "client_roots", kind: "roots" };
const userName = plain("user_name", { name: string });
const confirmation = plain("confirm", { ok: { type: "boolean" } });

const asking = (how, ...questions) => ({
  run: async (job) => say(JSON.stringify(await job[how](...questions))),
});
const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

async function logThrice(job) {
  await job.report(...["Started", "Halfway", "Finished"].map(log));
  return say("Logged");
}

const content = {
  test_simple_text: { run: () => say("Some text") },
  test_image_content: { run: () => ({ content: [image] }) },
  test_audio_content: { run: () => ({ content: [audio] }) },
  test_embedded_resource: { run: () => ({ content: [resource] }) },
  test_multiple_content_types: { run: () => ({ content: [text("All three"), image, resource] }) },
  test_error_handling: { run: () => Promise.reject(new Error("This tool always fails")) },
  test_tool_with_logging: { run: logThrice },
  test_logging_tool: { run: logThrice },
  test_tool_with_progress: {
    async run(job) {
      // Only the newest progress is kept, so each step must last long enough to be seen.
      for (const percent of [0, 25, 50, 75, 100])
        await job.report(progress({ percent })).then(() => sleep(200));
      return say("Done");
    },
  },
  test_reconnection: { run: () => sleep(1000, say("Still here")) },
};

const schemas = {
  echo_region: {
    input_schema: { type: "object", properties: { region: { ...string, "x-mcp-header": "Region" } } },
    run: ({ input }) => say(`Region ${input.region}`),
  },
  json_schema_2020_12_tool: {
    input_schema: {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      type: "object",
      $defs: {
        address: { $anchor: "addressDef", type: "object", properties: { street: string, city: string } },
      },
      properties: { name: string, address: { $ref: "#/$defs/address" }, phone: string, email: string },
      allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
      if: { required: ["address"] },
      then: { required: ["phone"] },
      else: { required: ["email"] },
      additionalProperties: false,
    },
    run: () => say("Accepted"),
  },
};

const questions = {
  test_sampling: { run: (job) => asking("ask", sample("reply", job.input.prompt)).run(job) },
  test_elicitation: {
    run: (job) => asking("ask", form("who", { username: string, email: string }, job.input.message)).run(job),
  },
  test_elicitation_sep1034_defaults: asking(
    "ask",
    form("defaults", {
      name: { ...string, default: "John Doe" },
      age: { type: "integer", default: 30 },
      score: { type: "number", default: 95.5 },
      status: { ...string, enum: ["active", "inactive", "pending"], default: "active" },
      verified: { type: "boolean", default: true },
    }),
  ),
  test_elicitation_sep1330_enums: asking(
    "ask",
    form("enums", {
      untitledSingle: { ...string, enum: ["option1", "option2"] },
      titledSingle: { ...string, oneOf: titled("value1", "value2") },
      legacyEnum: { ...string, enum: ["opt1", "opt2"], enumNames: ["One", "Two"] },
      untitledMulti: { type: "array", items: { ...string, enum: ["option1", "option2"] } },
      titledMulti: { type: "array", items: { anyOf: titled("value1", "value2") } },
    }),
  ),
  test_missing_capability: asking("park", sample("reply", "Say anything")),
  test_streaming_elicitation: asking("park", userName),
  test_input_required_result_elicitation: asking("park", userName),
  test_input_required_result_sampling: asking("ask", sample("capital_question", "Name France's capital")),
  test_input_required_result_list_roots: asking("park", roots),
  test_input_required_result_request_state: asking("park", confirmation),
  test_input_required_result_tampered_state: asking("park", confirmation),
  test_input_required_result_multiple_inputs: asking("park", userName, sample("greeting", "Greet me"), roots),
  test_input_required_result_multi_round: {
    async run(job) {
      const [{ name }] = await job.park(plain("step1", { name: string }));
      const [{ color }] = await job.park(plain("step2", { color: string }));
      return say(`${name} likes ${color}`);
    },
  },
  test_input_required_result_capabilities: {
    run: (job) =>
      asking("park", job.client.capabilities.elicitation ? userName : sample("name", "Pick one")).run(job),
  },
};

const tasks = {
  greet: { task_support: "forbidden", run: ({ input }) => say(`Hello, ${input.name}!`) },
  slow_compute: { run: ({ input }) => sleep(input.seconds * 1000, say("Computed"), { ref: false }) },
  failing_job: {
    task_support: "required",
    run: (job) => job.report(log("Trying")).then(() => Promise.reject(new Error("It did not work"))),
  },
  protocol_error_job: {
    run: () => Promise.reject(Object.assign(new Error("It broke"), { rpc_error: { code: -32603 } })),
  },
  confirm_delete: asking("park", form("confirm", { confirm: { type: "boolean" } })),
  multi_input: asking(
    "park",
    form("name", { name: string }),
    form("confirm", { confirm: { type: "boolean" } }),
  ),
  test_tool_with_task: { task_support: "required", ...asking("park", userName) },
};

export const fixtureTools = (api) => ({
  ...content,
  ...schemas,
  ...questions,
  ...tasks,
  test_trigger_tool_change: {
    run: () => api.declare("test_changing", { description: randomUUID() }).then(() => say("Changed")),
  },
});

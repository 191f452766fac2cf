import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import { assert, assertHas, eventually, progress, question, startWeir, test } from "../support/index.mjs";
import {
  assertRpcError,
  connect,
  connectWithTasks,
  grantOf,
  modern,
  RawClient,
  startLegacyTask,
  textOf,
} from "./support.mjs";

const types = {
  demo: { public: true },
  always: { public: true, task_support: "required" },
  never: { public: true, task_support: "forbidden", reply: "at_once" },
};
const start = (t) => startWeir(t, { types, settings: { "limits.requests_per_user": "off" } });
const answers = { elicitation: () => ({ action: "accept", content: { answer: "blue" } }) };
const colour = question({ key: "colour", message: "Which colour?", park: true });
const declaresTasks = { capabilities: { extensions: { "io.modelcontextprotocol/tasks": {} } } };

test("a 2025-11-25 task is the job: its status, its question and its result", async (t) => {
  const weir = await start(t);
  const client = await connect(t, weir, "sdk", { answers });
  const { taskId, result } = await startLegacyTask(client, "demo");
  const first = await weir.claim("demo");
  assert.equal(first.id, taskId);

  await first.report(progress({ percent: 40, message: "Mixing" }));
  const { tasks } = client.experimental;
  assertHas(await tasks.getTask(taskId), { status: "working", statusMessage: "running, 40%: Mixing" });
  await first.report(colour);
  const second = await weir.claim("demo");
  assert.equal(second.job.questions[0].answer, "blue");
  await second.complete({ painted: true });

  assert.deepEqual((await result).structuredContent, { painted: true });
  assert.deepEqual((await result)._meta["io.modelcontextprotocol/related-task"], { taskId });
  assertHas((await tasks.listTasks()).tasks[0], { taskId, status: "completed" });
  await assert.rejects(tasks.cancelTask(taskId), { code: -32602 });
});

test("a 2025-11-25 task can be canceled or fail, and only its owner sees it", async (t) => {
  const weir = await start(t);
  const [alice, bob] = [await connect(t, weir, "sdk"), await connect(t, weir, "sdk", { user: "bob" })];
  const { tasks } = alice.experimental;
  const { taskId } = await startLegacyTask(alice, "demo");
  for (const verb of ["getTask", "cancelTask"])
    await assert.rejects(bob.experimental.tasks[verb](taskId), { code: -32602 });
  assert.deepEqual((await bob.experimental.tasks.listTasks()).tasks, []);
  assert.equal((await tasks.cancelTask(taskId)).status, "cancelled");
  assert.equal((await weir.job(taskId)).status, "canceled");

  const failing = await startLegacyTask(alice, "demo");
  await (await weir.claim("demo")).fail("Out of paint");
  assertHas(await tasks.getTask(failing.taskId), { status: "failed", statusMessage: "Out of paint" });
  const outcome = await tasks.getTaskResult(failing.taskId, CallToolResultSchema);
  assert.deepEqual([outcome.isError, textOf(outcome)], [true, "Out of paint"]);
});

test("an extension task is the job: its status, its question and its result", async (t) => {
  const weir = await start(t);
  const tasks = await connectWithTasks(t, weir, { answers });
  const { kind, task } = await tasks.callTool({ name: "demo", arguments: {} });
  const first = await weir.claim("demo");
  assert.deepEqual([kind, task.taskId], ["task", first.id]);

  await first.report(colour);
  const asking = await tasks.get(task.taskId);
  assert.equal(asking.status, "input_required");
  assert.equal(asking.inputRequests.colour.params.message, "Which colour?");
  await tasks.update(task.taskId, { colour: answers.elicitation(), unknown: answers.elicitation() });
  const second = await weir.claim("demo");
  assert.equal(second.job.questions[0].answer, "blue");
  await second.complete({ painted: true });
  assert.deepEqual((await tasks.waitFor(task.taskId)).result.structuredContent, { painted: true });
});

test("an extension task fails only on a protocol error, and a late cancel changes nothing", async (t) => {
  const weir = await start(t);
  const tasks = await connectWithTasks(t, weir);
  const ending = async (end) => {
    const { taskId } = (await tasks.callTool({ name: "demo", arguments: {} })).task;
    await end(await weir.claim("demo"));
    await tasks.cancel(taskId);
    return tasks.waitFor(taskId);
  };
  const failure = await ending((attempt) => attempt.fail("Out of paint"));
  assert.deepEqual([failure.status, failure.result.isError], ["completed", true]);
  const rpc_error = { code: 4711, message: "No such wall" };
  assertHas(await ending((attempt) => attempt.fail("", { rpc_error })), {
    status: "failed",
    error: rpc_error,
  });
  assert.equal((await ending(() => {})).status, "cancelled");
});

test("a type's task_support is held to in each form", async (t) => {
  const weir = await start(t);
  const alice = await weir.asUser("alice");
  const legacy = await RawClient.session(alice);
  assertRpcError(
    await legacy.request("tools/call", { name: "always" }),
    200,
    -32601,
    /must be called as a task/,
  );
  assertRpcError(await legacy.request("tools/call", { name: "never", task: {} }), 200, -32601, /cannot/);
  assertRpcError(await new RawClient(alice).request("tools/call", { name: "always" }), 400, -32021);
  assertRpcError(await new RawClient(alice).request("tasks/get", { taskId: "any" }), 400, -32021);
  assert.deepEqual(await weir.jobs(), []);

  const plain = await new RawClient(alice, declaresTasks).call("never");
  assert.deepEqual([plain.resultType, grantOf(plain).status], ["complete", "pending"]);
});

test(`a ${modern} client that listens to a task is sent each change of it`, async (t) => {
  const weir = await start(t);
  const client = new RawClient(await weir.asUser("alice"), declaresTasks);
  const { taskId } = await client.call("demo");
  const { stream } = await client.open("subscriptions/listen", { notifications: { taskIds: [taskId] } });
  await stream.event(({ method }) => method === "notifications/subscriptions/acknowledged");
  await (await weir.claim("demo")).complete("done");
  const { params } = await eventually(() => stream.events.find((each) => each.params.status === "completed"));
  assert.deepEqual([params.taskId, textOf(params.result)], [taskId, '"done"']);
});

import { text as readText } from "node:stream/consumers";
import * as current from "@modelcontextprotocol/client";
import { EventsClientExtension } from "@modelcontextprotocol/client/ext/events";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { Client as SdkClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as SdkTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as sdkTypes from "@modelcontextprotocol/sdk/types.js";
import { assert, defer, finalTypes, Reader, test } from "../support/index.mjs";

export const modern = "2026-07-28";
export const clientKinds = ["sdk", "legacy", "modern"];

export const textOf = (result) => result.content.map((block) => block.text).join("\n");
export const grantOf = (result) => result._meta["dev.weir/job"];
export const problemOf = (result) => result._meta["dev.weir/problem"];

const askings = {
  elicitation: ["elicitation/create", sdkTypes.ElicitRequestSchema],
  sampling: ["sampling/createMessage", sdkTypes.CreateMessageRequestSchema],
  roots: ["roots/list", sdkTypes.ListRootsRequestSchema],
};

/**
 * An official client, connected as `user`: `sdk` is @modelcontextprotocol/sdk, and `legacy` and `modern` are
 * @modelcontextprotocol/client in each era. `answers` is `{elicitation, sampling, roots}`, each a function of
 * the request's params. The client gains `call(name, arguments, options)`, `heard(method)` and `errors`.
 */
export async function connect(t, api, kind, { user = "alice", answers = {}, extensions, fetch } = {}) {
  const isSdk = kind === "sdk";
  const client = new (isSdk ? SdkClient : current.Client)(
    { name: "test", version: "1" },
    {
      capabilities: Object.fromEntries(Object.keys(answers).map((name) => [name, {}])),
      ...(kind === "modern" && { versionNegotiation: { mode: { pin: modern } }, extensions }),
    },
  );
  for (const [name, answer] of Object.entries(answers))
    client.setRequestHandler(askings[name][isSdk ? 1 : 0], (request) => answer(request.params));
  const notifications = [];
  client.fallbackNotificationHandler = async (notification) => void notifications.push(notification);
  client.heard = (method) =>
    notifications.filter((each) => each.method === method).map((each) => each.params);
  client.errors = [];
  client.onerror = (error) => client.errors.push(error);
  client.call = (name, input = {}, { _meta, ...options } = {}) =>
    client.callTool({ name, arguments: input, _meta }, ...(isSdk ? [undefined, options] : [options]));

  const headers = { authorization: `Bearer ${await api.token(user)}` };
  const Transport = isSdk ? SdkTransport : current.StreamableHTTPClientTransport;
  await client.connect(new Transport(new URL(`${api.url}/mcp`), { requestInit: { headers }, fetch }));
  defer(t, () => client.close());
  return client;
}

export async function connectWithTasks(t, api, options) {
  const tasks = new TasksClientExtension();
  await connect(t, api, "modern", { ...options, extensions: [tasks] });
  return tasks;
}

export async function connectWithEvents(t, api, options) {
  const events = new EventsClientExtension({ pollIntervalFloorMs: 20 });
  return { events, client: await connect(t, api, "modern", { ...options, extensions: [events] }) };
}

/** Calls a tool as a 2025-11-25 task with the `sdk` client. `result` is a promise of its outcome. */
export async function startLegacyTask(client, name) {
  const messages = client.experimental.tasks.callToolStream({ name, arguments: {} }, undefined, { task: {} });
  const { taskId } = (await messages.next()).value.task;
  const outcome = async () => {
    for await (const { result, error } of messages) if (result ?? error) return result ?? error;
  };
  return { taskId, result: outcome() };
}

/** Weir's events from a subscription of the Events extension, up to the first that ends a job. */
export async function eventsUntilEnd(subscription) {
  const events = [];
  for await (const { data } of subscription) {
    events.push(data);
    if (finalTypes.includes(data.type)) break;
  }
  return events;
}

/**
 * Runs `body(client, server, t)` for each official client in turn, against the one server that `start` gives.
 * Each client is a user of its own, named after its kind.
 */
export function withEachClient(name, start, ...rest) {
  const body = rest.pop();
  test(name, async (parent) => {
    const server = await start(parent);
    for (const kind of clientKinds) {
      await parent.test(kind, async (t) => {
        const client = await connect(t, server, kind, { user: kind, ...rest[0] });
        await body(Object.assign(client, { kind }), server, t);
      });
    }
  });
}

/** MCP by hand, for what no official client would send or would show. */
export class RawClient {
  #lastId = 0;

  constructor(api, { revision = modern, capabilities = {}, headers } = {}) {
    Object.assign(this, { api, revision, capabilities, headers });
  }

  /** A legacy client with a session. */
  static async session(api, { revision = "2025-11-25", capabilities = {} } = {}) {
    const client = new RawClient(api, { revision });
    const reply = await client.request("initialize", { protocolVersion: revision, capabilities });
    client.headers = { "mcp-session-id": reply.headers["mcp-session-id"] };
    return client;
  }

  /** The same client, talking to another replica or with another credential. */
  through(api) {
    return Object.assign(new RawClient(api, this), { id: () => this.id() });
  }

  id() {
    return ++this.#lastId;
  }

  /** Gives `{status, headers}` with `body` for a JSON reply, or with `stream`, a Reader, for SSE. */
  async send(verb, body, headers) {
    const all = {
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": this.revision,
      ...this.headers,
      ...headers,
    };
    const response = await this.api.open(verb, "/mcp", { body, headers: all });
    const reply = { status: response.statusCode, headers: response.headers };
    if (reply.headers["content-type"] === "text/event-stream")
      return { ...reply, stream: new Reader(response) };
    const text = await readText(response);
    return { ...reply, text, body: text ? JSON.parse(text) : undefined };
  }

  /** Gives the reply as soon as it begins. */
  open(method, params = {}, headers = {}) {
    if (this.revision === modern) {
      const _meta = {
        "io.modelcontextprotocol/protocolVersion": modern,
        "io.modelcontextprotocol/clientCapabilities": this.capabilities,
        ...params._meta,
      };
      params = { ...params, _meta };
      headers = { "mcp-method": method, "mcp-name": params.name ?? params.uri ?? params.taskId, ...headers };
    }
    return this.send("POST", { jsonrpc: "2.0", id: this.id(), method, params }, headers);
  }

  /** Waits for the response, which is `body` whichever way it came. */
  async request(...message) {
    const reply = await this.open(...message);
    return reply.stream ? { ...reply, body: (await reply.stream.end()).at(-1) } : reply;
  }

  async result(...message) {
    const { status, body } = await this.request(...message);
    assert.equal(status, 200);
    assert.ok(body.result, JSON.stringify(body));
    return body.result;
  }

  call(name, input = {}) {
    return this.result("tools/call", { name, arguments: input });
  }
}

export function assertRpcError({ status, body }, expectedStatus, code, message = /./) {
  assert.deepEqual([status, body.error?.code], [expectedStatus, code], JSON.stringify(body));
  assert.match(body.error.message, message);
  return body.error;
}

export interface ToolResult {
  content?: { text?: string }[];
  structuredContent?: unknown;
  isError?: boolean;
  _meta?: Record<string, unknown>;
}

export interface HostContext {
  theme?: "light" | "dark";
}

export interface HostListeners {
  "ui/notifications/tool-input": (params: { arguments?: unknown }) => void;
  "ui/notifications/tool-result": (result: ToolResult) => void;
  "ui/notifications/tool-cancelled": () => void;
  "ui/notifications/host-context-changed": (context: HostContext) => void;
}

interface Message {
  jsonrpc?: string;
  id?: number | string;
  method?: string;
  params?: never;
  result?: unknown;
  error?: { message: string };
}

/** The view's side of MCP Apps: JSON-RPC with the frame's parent. */
export class Host {
  readonly #pending = new Map<Message["id"], (reply: Message) => void>();
  #nextId = 1;

  async connect(listeners: HostListeners): Promise<void> {
    addEventListener("message", ({ source, data }: MessageEvent<Message | null>) => {
      if (source === parent && data?.jsonrpc === "2.0") this.#receive(data, listeners);
    });
    const { hostContext } = await this.request<{ hostContext?: HostContext }>("ui/initialize", {
      appInfo: { name: "GiftGenius", version: "0.1.0" },
      appCapabilities: {},
      protocolVersion: "2026-01-26",
    });
    listeners["ui/notifications/host-context-changed"](hostContext ?? {});
    this.#send({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(() => {
      this.#send({ method: "ui/notifications/size-changed", params: { height: document.body.offsetHeight } });
    }).observe(document.body);
  }

  callTool(name: string, args: object): Promise<ToolResult> {
    return this.request("tools/call", { name, arguments: args });
  }

  request<Result>(method: string, params: object): Promise<Result> {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      this.#pending.set(id, ({ result, error }) =>
        error ? reject(new Error(error.message)) : resolve(result as Result),
      );
      this.#send({ id, method, params });
    });
  }

  #receive(message: Message, listeners: HostListeners): void {
    const { id, method } = message;
    if (method === undefined) {
      this.#pending.get(id)?.(message);
      this.#pending.delete(id);
    } else if (id === undefined) {
      if (Object.hasOwn(listeners, method)) listeners[method as keyof HostListeners](message.params as never);
    } else if (method === "ping" || method === "ui/resource-teardown") {
      this.#send({ id, result: {} });
    } else {
      this.#send({ id, error: { code: -32601, message: `GiftGenius has no method ${method}` } });
    }
  }

  // A view cannot know its host's origin.
  #send(message: object): void {
    parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  }
}

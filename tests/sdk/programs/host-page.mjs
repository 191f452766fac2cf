// An MCP Apps host, on the official SDKs. It calls the tool as a model would, and shows the tool's view.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  getToolUiResourceUri,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";

const { url, token, name, input, allowConnections } = JSON.parse(
  new URLSearchParams(location.search).get("options"),
);
const info = { name: "test-host", version: "1.0.0" };

const client = new Client(info, {
  capabilities: {
    extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } },
  },
});
const requestInit = { headers: { authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
const tool = (await client.listTools()).tools.find((each) => each.name === name);
const [view] = (await client.readResource({ uri: getToolUiResourceUri(tool) })).contents;

const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", width: 720 });
document.querySelector("main").append(frame);

const bridge = new AppBridge(
  null,
  info,
  { serverTools: {}, openLinks: {} },
  { hostContext: { theme: "dark" } },
);
bridge.oncalltool = (call) => {
  window.noteCall(call.name);
  return client.callTool(call);
};
bridge.onsizechange = ({ height }) => (frame.height = height);
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: input });
  // A conversation that is opened again shows the result that it had.
  sessionStorage.result ??= JSON.stringify(await client.callTool({ name, arguments: input }));
  await bridge.sendToolResult(JSON.parse(sessionStorage.result));
};
await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));

const connect = allowConnections ? view._meta.ui.csp.connectDomains.join(" ") : "'none'";
const policy = `default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; connect-src ${connect}`;
frame.srcdoc = view.text.replace(
  "<head>",
  `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`,
);

import { Host } from "./host.js";
import { connectHosted, searchOf } from "./hosted.js";
import type { Recipient } from "./search.js";
import { connectStandalone } from "./standalone.js";
import { showProblem, Widget } from "./widget.js";

const reconnectMs = 3000;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let hostTheme: string | undefined;

function applyTheme(): void {
  document.documentElement.dataset.theme = hostTheme ?? (prefersDark.matches ? "dark" : "light");
}

async function runAlone(sessionUrl: string): Promise<void> {
  try {
    new Widget(await connectStandalone(sessionUrl)).resume();
  } catch {
    showProblem(
      "We cannot reach the service yet, and will keep trying. A search that you started continues.",
    );
    setTimeout(() => void runAlone(sessionUrl), reconnectMs);
  }
}

async function runInHost(): Promise<void> {
  const host = new Host();
  const widget = new Widget(connectHosted(host));
  widget.resume();
  await host.connect({
    "ui/notifications/tool-input": (input) => {
      const { recipients } = (input.arguments ?? {}) as { recipients?: Recipient[] };
      if (Array.isArray(recipients)) widget.fill(recipients);
    },
    "ui/notifications/tool-result": (result) => {
      try {
        widget.resume(searchOf(result));
      } catch (error) {
        widget.complain(error);
      }
    },
    "ui/notifications/tool-cancelled": () => showProblem("The search was called off before it started."),
    "ui/notifications/host-context-changed": ({ theme }) => {
      hostTheme = theme ?? hostTheme;
      applyTheme();
    },
  });
}

applyTheme();
prefersDark.onchange = applyTheme;

const sessionUrl = document.querySelector<HTMLMetaElement>("meta[name=session-url]")?.content;
if (sessionUrl) void runAlone(sessionUrl);
else if (parent !== window) void runInHost();
else showProblem("This page needs its back end, or an MCP Apps host. ./dev demo serves it.");

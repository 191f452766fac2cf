// Makes the built widget the MCP Apps view of startGiftSearch. WEIR_KEY must be the worker or admin key.
import { readFileSync } from "node:fs";
import { Weir } from "@weir/client";

const weir = new Weir();
const html = readFileSync(new URL("widget.html", import.meta.url), "utf8");
const view = { html, meta: { ui: { prefersBorder: true } } };

// A view hears nothing of a call until it returns, so the call must return at once, with the job's id.
await weir.declare("startGiftSearch", {
  ...(await weir.definition("startGiftSearch")),
  view,
  reply: "at_once",
});

// Builds the widget into one page, and bundles the programs that serve it: node build.mjs FOLDER
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const source = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = process.argv[2] ?? source("../../../build/giftgenius");

function bundle(entry, ...flags) {
  const client = `--alias:@weir/client=${source("../../../sdk/js/src/index.ts")}`;
  const common = ["--bundle", "--format=esm", "--target=es2022", "--log-level=error", client];
  return execFileSync("esbuild", [source(entry), ...common, ...flags], { encoding: "utf8" });
}

const page = readFileSync(source("src/page.html"), "utf8")
  .replace("<style></style>", () => `<style>${bundle("src/style.css", "--minify")}</style>`)
  .replace("<script></script>", () => `<script type="module">${bundle("src/main.ts", "--minify")}</script>`);

mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, "widget.html"), page);
writeFileSync(join(folder, "server.mjs"), bundle("../../backend/server.mjs", "--platform=node"));
writeFileSync(join(folder, "add-view.mjs"), bundle("add-view.mjs", "--platform=node"));

// What the console's test files share.
import { join } from "node:path";
import { startBrowser } from "../support/browser.mjs";
import { assert, defer, eventually, keys } from "../support/index.mjs";

/** Opens the console at `url`. The test fails if the page throws, breaks its policy, or calls another origin. */
export async function openConsole(t, url, { key = keys.admin, ...context } = {}) {
  const browser = await startBrowser(t, { viewport: { width: 1360, height: 860 }, ...context });
  const faults = [];
  browser.on("weberror", (report) => faults.push(report.error()));
  browser.on(
    "console",
    (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()),
  );
  browser.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(request.url()));
  defer(t, () => assert.deepEqual(faults, []));

  const page = await browser.newPage();
  const response = await page.goto(`${url}/console${key ? `#key=${key}` : ""}`);
  return Object.assign(page, { headers: response.headers() });
}

export const shows = (scope, text) => scope.getByText(text).first().waitFor();
export const heading = (page, name) => page.getByRole("heading", { name }).waitFor();
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();
export const panel = (page, name) => page.getByRole("region", { name, exact: true });

/** Waits until the elements' texts are these. */
export const reads = (locator, expected) =>
  eventually(async () => assert.deepEqual(await locator.allTextContents(), expected) ?? true);

/** With WEIR_SCREENSHOTS set to a folder, saves the page there. */
export async function photograph(page, name) {
  const folder = process.env.WEIR_SCREENSHOTS;
  const path = folder && join(folder, `console-${name}.png`);
  if (path) await page.screenshot({ path, animations: "disabled", fullPage: true });
}

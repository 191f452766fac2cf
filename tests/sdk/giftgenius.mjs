// What the widget's two test files share.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { assert, binary, completed, eventually, range, root, run } from "../support/index.mjs";
import { setLoad } from "./sdks.mjs";

export const built = (file) => join(root, "build/giftgenius", file);
export const giftgenius = join(dirname(binary), "giftgenius");
export const jobType = "startGiftSearch";
export const definition = {
  ...JSON.parse(readFileSync(join(root, "examples/giftgenius/type.json"), "utf8")),
  lease_ms: 600_000,
};

export const recipients = range(1, 12).map((n) => ({
  name: `Friend ${n}`,
  budget: 20 + 10 * n,
  interests: [["cooking", "music", "gardening"][n % 3], "travel"],
}));
export const typed = recipients
  .map(({ name, budget, interests }) => [name, budget, ...interests].join(", "))
  .join("\n");

/** Runs the real search for a claimed job, and lets the test say when each part of its output is reported. */
export async function pacedSearch(t, attempt) {
  const { stdout } = await run(t, giftgenius, [], {
    input: JSON.stringify({ ...attempt.job.input, sample_size: 2000 }),
    timeout: 100_000,
  });
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { data: result } = events.findLast(({ type }) => type === "job.completed");
  const matches = [];
  return {
    matches,
    /** Reports the gifts of `count` more recipients, each after the newest progress before it. */
    async advance(count, api = attempt.api) {
      for (let left = count; left > 0; left--) {
        const next = events.splice(0, events.findIndex(({ type }) => type === "job.partial_result") + 1);
        await attempt.through(api).report(...next.slice(-2));
        matches.push(next.at(-1).data);
      }
    },
    async finish() {
      await this.advance(attempt.job.input.recipients.length - matches.length);
      await attempt.report(completed(result));
    },
  };
}

/** Waits until the page shows these recipients and gifts, in order, each once. */
export async function showsExactly(page, matches) {
  const expected = matches.flatMap(({ recipient, gifts }) => [recipient, ...gifts.map(({ name }) => name)]);
  const names = page.locator("#matches h3, #matches .gift .headline > :first-child");
  await eventually(async () => assert.deepEqual(await names.allTextContents(), expected) ?? true, {
    timeout: 60_000,
  });
}

export const isLive = (page) => page.getByText("Live", { exact: true }).waitFor({ timeout: 60_000 });
export const apologizes = (page) =>
  page.getByText("Your search continues, and we will show the result").waitFor();
export const click = (page, name) => page.getByRole("button", { name }).click();

/** With WEIR_SCREENSHOTS set to a folder, saves the page there. */
export async function photograph(page, name) {
  const folder = process.env.WEIR_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), animations: "disabled" });
}

/**
 * Takes a running search through a killed replica, an overload, a network drop, an expired token and a reload.
 * `view` is the widget's page or frame, whose requests go through `proxy` to `fleet`.
 */
export async function survivesEverything({ page, view, search, fleet, proxy, tokensIssued, reload, label }) {
  const advance = async (api) => {
    await search.advance(1, api);
    await showsExactly(view, search.matches);
  };
  await isLive(view);
  await advance();

  for (const [at, replica] of fleet.replicas.entries()) {
    await replica.stop("SIGKILL");
    await advance(fleet.replicas[1 - at]);
    await replica.start();
    await isLive(view);
  }
  await photograph(page, `${label}-live`);

  for (const replica of fleet.replicas) await setLoad(replica, "overloaded");
  await view.getByText("Live updates are unavailable").waitFor();
  await apologizes(view);
  await advance();
  await photograph(page, `${label}-overloaded`);
  for (const replica of fleet.replicas) await setLoad(replica, "normal");
  await isLive(view);

  proxy.drop();
  await view.getByText("Live updates were interrupted").waitFor();
  await search.advance(1);
  proxy.restore();
  await showsExactly(view, search.matches);
  await isLive(view);

  const before = tokensIssued();
  await eventually(() => tokensIssued() > before);
  await advance();

  await reload();
  await showsExactly(view, search.matches);
  await advance();

  await search.finish();
  await view.getByRole("heading", { name: `Gifts for ${recipients.length} people` }).waitFor();
  await showsExactly(view, search.matches);
  assert.ok(search.matches.some(({ gifts }) => gifts.length > 0));
}

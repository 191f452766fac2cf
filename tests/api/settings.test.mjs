import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assert, root, test, Weir } from "../support/index.mjs";

test("the reference page and --help list every setting that the server has", async (t) => {
  const weir = new Weir(t);
  const page = readFileSync(join(root, "docs/settings.md"), "utf8");
  assert.equal(
    (await weir.cli(["config", "--reference"])).stdout,
    page,
    "run: weir config --reference > docs/settings.md",
  );

  const { settings } = JSON.parse((await weir.cli(["config", "--json"])).stdout);
  const help = (await weir.cli(["serve", "--help"])).stdout;
  assert.ok("limits.streams_per_user" in settings);
  for (const key of Object.keys(settings)) assert.ok(page.includes(key) && help.includes(key), key);
});

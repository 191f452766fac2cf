import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { assert, keys, root, run, startWeir, tempFolder, test } from "../support/index.mjs";
import { python } from "./sdks.mjs";

async function setUp(t) {
  const weir = await startWeir(t, { types: { double: {} } });
  const folder = tempFolder(t);
  const succeed = async (command, ...args) => {
    const env = { WEIR_URL: weir.url, WEIR_KEY: keys.admin, PYTHONPATH: "" };
    const { code, stdout, stderr } = await run(t, command, args, { cwd: folder, env, timeout: 200_000 });
    assert.equal(code, 0, `${command} ${args.join(" ")}\n${stdout}${stderr}`);
    return stdout;
  };
  const fileEndingIn = (suffix) => `./${readdirSync(folder).find((name) => name.endsWith(suffix))}`;
  return { folder, succeed, fileEndingIn };
}

test("the npm package, installed elsewhere, has types and runs a job", { timeout: 300_000 }, async (t) => {
  const { folder, succeed, fileEndingIn } = await setUp(t);
  // ./dev test has built it, and other tests are reading the build.
  await succeed("npm", "pack", "--ignore-scripts", join(root, "sdk/js"));
  writeFileSync(join(folder, "package.json"), "{}");
  await succeed("npm", "install", "--offline", "--no-audit", fileEndingIn(".tgz"));
  const installed = readdirSync(join(folder, "node_modules"), { recursive: true });
  assert.ok(installed.includes("@weir/client/dist/react.d.ts"));
  assert.deepEqual(
    installed.filter((path) => !/^(@weir|\.package-lock)/.test(path)),
    [],
  );

  const program = `
    import { Weir } from "@weir/client";
    import { work } from "@weir/client/worker";
    const worker = work("double", (job) => 2 * job.input);
    const weir = new Weir();
    console.log(await weir.result((await weir.submit("double", 21, { user: "alice" })).id));
    await worker.stop();`;
  assert.equal(await succeed(process.execPath, "--input-type=module", "-e", program), "42\n");
});

test("the Python wheel, installed elsewhere, has types and runs a job", { timeout: 300_000 }, async (t) => {
  const { folder, succeed, fileEndingIn } = await setUp(t);
  cpSync(join(root, "sdk/python"), join(folder, "source"), { recursive: true });
  await succeed(python, "-m", "build", "--wheel", "--no-isolation", "--outdir", ".", "source");
  await succeed(python, "-m", "venv", "venv");
  await succeed("venv/bin/pip", "install", "--no-index", fileEndingIn(".whl"));

  const program = `
import importlib.resources, threading, weir
worker = weir.Worker("double", lambda job: 2 * job.input)
threading.Thread(target=worker.run).start()
client = weir.Client()
print(client.result(client.submit("double", 21, user="alice").id))
worker.stop()
print(importlib.resources.files(weir).joinpath("py.typed").is_file())`;
  assert.equal(await succeed("venv/bin/python", "-c", program), "42\nTrue\n");
});

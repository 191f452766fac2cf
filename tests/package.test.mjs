// The Debian package, unpacked outside the checkout.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openConsole, shows } from "./console/console.mjs";
import { assert, Process, root, run, tempFolder, test } from "./support/index.mjs";

async function output(t, command, args, options) {
  const { code, stdout, stderr } = await run(t, command, args, options);
  assert.equal(code, 0, stderr);
  return stdout;
}

test("the package", { timeout: 900_000 }, async (parent) => {
  const folder = tempFolder(parent);
  await output(parent, join(root, "dev"), ["package", folder], {
    timeout: 800_000,
    env: { WEIR_DEV_NO_INSTALL: "1" },
  });
  const deb = join(folder, readdirSync(folder)[0]);
  await output(parent, "dpkg-deb", ["--extract", deb, folder]);
  const [weir, share] = [join(folder, "usr/bin/weir"), join(folder, "usr/share")];

  await parent.test("names the libraries that it needs, and keeps an edited configuration", async (t) => {
    assert.match(await output(t, "dpkg-deb", ["--field", deb, "Depends"]), /libpq5.*libsqlite3-0.*libssl3/);
    assert.equal(await output(t, "dpkg-deb", ["--info", deb, "conffiles"]), "/etc/weir/weir.toml\n");
  });

  await parent.test("starts as its unit says, runs a job, and serves the console", async (t) => {
    const unit = readFileSync(join(folder, "lib/systemd/system/weir.service"), "utf8");
    const args = /^ExecStart=weir (.*)/m.exec(unit)[1].replace("/etc", `${folder}/etc`).split(" ");
    const options = { cwd: folder, env: { XDG_STATE_HOME: folder } };
    const server = new Process(t, weir, [...args, "--listen", "127.0.0.1:0"], options);
    const [url] = await server.printed(/http:\S+/);
    options.env.WEIR_URL = url;
    await new Process(t, weir, ["work", "greet", "--", "echo", "hello"], options).printed(/waiting/);
    assert.match(await output(t, weir, ["submit", "greet", "--watch"], options), /"job.log".*"hello"/);

    const [, key] = /admin_key = "(.+)"/.exec(readFileSync(join(folder, "weir/weir.db.secrets"), "utf8"));
    await shows(await openConsole(t, url, { key }), "greet");
  });

  await parent.test("has a man page of every command and setting, and the docs", async (t) => {
    const page = await run(t, "man", ["--warnings", "--local-file", join(share, "man/man1/weir.1.gz")]);
    assert.equal(page.stderr, "");
    assert.match(
      page.stdout,
      /weir serve\n[^]*--listen HOST:PORT[^]*limits\.streams_per_user[^]*weir jobs show/,
    );
    assert.ok(existsSync(join(share, "doc/weir/docs/api.md")));
  });

  const completers = {
    bash: (line) => [
      `source ${share}/bash-completion/completions/weir; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
       _weir; printf '%s\\n' "\${COMPREPLY[@]}"`,
    ],
    fish: (line) => [`source ${share}/fish/vendor_completions.d/weir.fish; complete --do-complete '${line}'`],
  };
  for (const [shell, script] of Object.entries(completers)) {
    await parent.test(`completes commands, options and choices in ${shell}`, async (t) => {
      const env = { HOME: folder, PATH: `${folder}/usr/bin:${process.env.PATH}` };
      const complete = async (line) =>
        (await output(t, shell, ["-c", ...script(line)], { env })).match(/^\S+/gm);
      assert.deepEqual(await complete("weir ser"), ["serve"]);
      assert.deepEqual(await complete("weir serve --lis"), ["--listen"]);
      assert.deepEqual(await complete("weir jobs --status run"), ["running"]);
    });
  }
});

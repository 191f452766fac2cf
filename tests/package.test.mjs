// The Debian package and the tarball, unpacked outside the checkout.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openConsole, shows } from "./console/console.mjs";
import { tryInBareRoot } from "./package/bare-root.mjs";
import { tryManuals } from "./package/manuals.mjs";
import {
  assert,
  assertHas,
  dataOf,
  eventually,
  keys,
  Process,
  root,
  run,
  startWeir,
  tempFolder,
  test,
} from "./support/index.mjs";

async function output(t, command, args, options) {
  const { code, stdout, stderr } = await run(t, command, args, options);
  assert.equal(code, 0, stderr);
  return stdout;
}

async function tryDebianPackage(parent, deb) {
  const folder = tempFolder(parent);
  await output(parent, "dpkg-deb", ["--extract", deb, folder]);
  const weir = join(folder, "usr/bin/weir");

  await parent.test("names the libraries that it needs, and keeps an edited configuration", async (t) => {
    assert.match(await output(t, "dpkg-deb", ["--field", deb, "Depends"]), /libpq5.*libsqlite3-0.*libssl3/);
    assert.equal(await output(t, "dpkg-deb", ["--info", deb, "conffiles"]), "/etc/weir/weir.toml\n");
  });

  await parent.test("allocates with jemalloc, which heeds its options", async (t) => {
    const env = { MALLOC_CONF: "stats_print:true,stats_print_opts:J" };
    const { stderr } = await run(t, weir, ["--version"], { env });
    assertHas(JSON.parse(stderr).jemalloc.opt, { tcache_max: 2048, tcache_nslots_small_min: 100 });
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

  await tryManuals(parent, join(folder, "usr"), "zsh/vendor-completions");
}

async function tryTarball(parent, tarball) {
  const folder = tempFolder(parent);
  await output(parent, "tar", ["-xf", tarball, "--strip-components=1", "-C", folder]);
  const program = join(folder, "bin/weir");

  await parent.test("loads none of the system's libraries, and leaves them to a job's command", async (t) => {
    const weir = await startWeir(t, { program });
    const maps = readFileSync(`/proc/${weir.process.pid}/maps`, "utf8");
    assert.deepEqual(
      maps.match(/\/\S+\.so\b/g).filter((library) => !library.startsWith(folder)),
      [],
    );
    assert.equal(readFileSync(`/proc/${weir.process.pid}/comm`, "utf8"), "weir\n");

    const script = `grep -c ${folder} /proc/self/maps; echo $PPID; sleep 600`;
    const env = { WEIR_URL: weir.url, WEIR_KEY: keys.admin };
    await new Process(t, program, ["work", "look", "--", "sh", "-c", script], { env }).printed(/waiting/);
    const reader = await weir.watch((await weir.submit("look")).id);
    await reader.until(({ events }) => dataOf(events, "job.log").length === 2);
    const [bundledLibraries, supervisor] = dataOf(reader.events, "job.log");
    assert.equal(bundledLibraries, "0");
    await eventually(() => /^job-supervisor\0+$/.test(readFileSync(`/proc/${supervisor}/cmdline`, "utf8")));
  });

  await parent.test("has the licence and the source's name of each library", async (t) => {
    const licences = join(folder, "share/doc/weir/licenses");
    const index = readFileSync(join(licences, "README"), "utf8");
    const installed = (await output(t, "dpkg-query", ["--search", "*.so.*"])).split("\n");
    const owners = readdirSync(join(folder, "lib/weir/libraries")).map(
      (file) => installed.find((line) => line.endsWith(`-linux-gnu/${file}`)).split(":")[0],
    );
    assert.ok(owners.includes("libc6") && owners.includes("libpq5"));
    for (const owner of [...owners, "libre2-dev", "ca-certificates", "tzdata"]) {
      assert.match(readFileSync(join(licences, `${owner}.txt`), "utf8"), /copyright/i);
      assert.ok(index.includes(`\n${owner} `), owner);
    }
    assert.ok(existsSync(join(licences, "common-licenses/LGPL-2.1")));
  });

  await tryManuals(parent, folder, "zsh/site-functions");
}

test("the packages", { timeout: 900_000 }, async (t) => {
  const folder = tempFolder(t);
  await output(t, join(root, "dev"), ["package", folder], {
    timeout: 800_000,
    env: { WEIR_DEV_NO_INSTALL: "1" },
  });
  const [deb, tarball] = [".deb", ".tar.gz"].map((ending) =>
    join(
      folder,
      readdirSync(folder).find((file) => file.endsWith(ending)),
    ),
  );
  await t.test("the Debian package", (t) => tryDebianPackage(t, deb));
  await t.test("the tarball", (t) => tryTarball(t, tarball));
  await t.test("the tarball in a bare root", (t) => tryInBareRoot(t, tarball));
});

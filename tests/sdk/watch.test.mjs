import { describe } from "node:test";
import {
  assert,
  assertHas,
  eventually,
  hs256,
  inSeconds,
  log,
  progress,
  range,
  serveHttp,
  tokenSecret,
} from "../support/index.mjs";
import { inEachSdk, setLoad } from "./sdks.mjs";

const serveTokens = (t, mint) => serveHttp(t, (_, response) => response.end(mint()));
const aliceToken = (claims) => hs256(tokenSecret, { sub: "alice", ...claims });

/** A key reads the job's own stream. With a user's token, the JS SDK takes its events from the user's. */
function withEachCredential(name, ...rest) {
  const body = rest.pop();
  const runWith = (credential) => async (context) => {
    const attempt = await context.weir.begin("demo");
    const given = await credential(context.t);
    const watch = (options) => context.call("watch", { job: attempt.id, ...given, ...options });
    await body({ ...context, attempt, watch });
  };
  const options = { types: { demo: { lease_ms: 600_000 } }, ...rest[0] };
  inEachSdk(
    name,
    options,
    runWith(() => ({})),
  );
  const token = async (t) => ({ tokenUrl: await serveTokens(t, aliceToken) });
  inEachSdk(`${name}, on the shared stream`, { ...options, only: ["js"] }, runWith(token));
}

/** Reports a log line, and waits until the watcher has it. */
async function deliver(attempt, watcher, line) {
  await attempt.report(log(line));
  await eventually(() => watcher.dataOf("job.log").includes(line));
}

async function finish(attempt, watcher, lines) {
  await attempt.complete("done");
  await watcher.outcome();
  assert.deepEqual(watcher.dataOf("job.log"), lines);
  assert.deepEqual(watcher.dataOf("job.completed"), ["done"]);
  assert.equal(watcher.all("state").at(-1), "ended");
}

// These spend most of their time waiting, so several run at once.
describe("watching", { concurrency: 3 }, () => {
  withEachCredential(
    "a watch gives what was stored, then what happens, then ends",
    async ({ attempt, watch }) => {
      const awkward = "中 \u2028\u2029\u0085\n\ndata: x";
      const large = "é".repeat(1_000_000);
      await attempt.report(log(1), progress({ percent: 10 }));
      const watcher = watch();
      await watcher.reaches("live");
      await deliver(attempt, watcher, awkward);
      await attempt.report(progress({ percent: 60 }), log(large));

      await finish(attempt, watcher, [1, awkward, large]);
      assert.deepEqual(watcher.dataOf("job.progress"), [{ percent: 10 }, { percent: 60 }]);
      assert.deepEqual(
        watcher
          .all("event")
          .slice(0, 2)
          .map(({ type }) => type),
        ["job.queued", "job.started"],
      );
    },
  );

  withEachCredential("another process goes on from a watch's cursor", async ({ attempt, watch }) => {
    await attempt.report(...range(1, 6).map(log));
    const { value: after } = await watch({ stopAt: 3 }).outcome();
    const second = watch({ after });
    await finish(attempt, second, [4, 5, 6]);

    const third = watch({ after: (await second.outcome()).value });
    await third.outcome();
    assert.deepEqual(third.dataOf("job.completed"), []);
  });

  withEachCredential(
    "a dropped network and a killed server lose and repeat nothing",
    async ({ weir, proxy, attempt, watch }) => {
      const watcher = watch();
      await watcher.reaches("live");
      await attempt.report(progress({ percent: 30 }));
      await deliver(attempt, watcher, 1);

      proxy.drop();
      await watcher.reaches("reconnecting");
      await attempt.report(log(2));
      proxy.restore();
      await watcher.reaches("live");

      await weir.stop("SIGKILL");
      await watcher.reaches("reconnecting");
      await weir.start();
      await deliver(attempt, watcher, 3);

      await finish(attempt, watcher, [1, 2, 3]);
      assert.deepEqual(watcher.dataOf("job.progress"), [{ percent: 30 }]);
    },
  );

  withEachCredential("a draining server is left for its successor", async ({ weir, attempt, watch }) => {
    const watcher = watch();
    await watcher.reaches("live");
    await weir.restart();
    await deliver(attempt, watcher, 1);

    await finish(attempt, watcher, [1]);
    assert.ok(watcher.all("reason").includes("draining"));
  });

  withEachCredential(
    "under overload a watch polls, and afterwards it streams again",
    async ({ weir, proxy, attempt, watch }) => {
      const watcher = watch();
      await watcher.reaches("live");
      await setLoad(weir, "overloaded");
      await watcher.reaches("polling");
      await attempt.report(progress({ percent: 50 }));
      await deliver(attempt, watcher, 1);
      await eventually(() => watcher.dataOf("job.progress").length > 0);
      await eventually(() => proxy.streams.length >= 2 && !proxy.streams[1].open);
      await deliver(attempt, watcher, 2);
      assert.deepEqual(watcher.all("state"), ["live", "polling"], "a short stream does not count as live");
      assert.equal(watcher.all("reason").at(-1), "overloaded");

      await setLoad(weir, "normal");
      await watcher.reaches("live");
      await deliver(attempt, watcher, 3);
      await finish(attempt, watcher, [1, 2, 3]);
    },
  );

  withEachCredential(
    "past the limit on streams a watch polls, until a slot is free",
    { settings: { "limits.streams_per_user": 1 } },
    async ({ weir, attempt, watch }) => {
      const otherTab = await (await weir.asUser("alice")).watchUser("me");
      const watcher = watch();
      await watcher.reaches("polling");
      assert.equal(watcher.all("reason").at(-1), "limited");
      await deliver(attempt, watcher, 1);

      otherTab.close();
      await watcher.reaches("live");
      await finish(attempt, watcher, [1]);
    },
  );

  withEachCredential("a watch waits as long as Retry-After says", async ({ proxy, attempt, watch }) => {
    proxy.intercept = ({ isStream }, response) =>
      isStream && proxy.streams.length === 1 && response.writeHead(503, { "retry-after": "2" }).end();
    const watcher = watch();
    await watcher.reaches("live");

    const [refused, granted] = proxy.streams;
    assert.ok(granted.at - refused.at >= 1990, `it came back after ${granted.at - refused.at} ms`);
    await finish(attempt, watcher, []);
  });

  withEachCredential(
    "behind a proxy that holds the body, a watch polls from its cursor",
    async ({ proxy, attempt, watch }) => {
      await attempt.report(log(1), log(2));
      const { value: after } = await watch({ stopAt: 1 }).outcome();
      proxy.buffering = true;
      const watcher = watch({ after, readyTimeoutMs: 1000 });
      await watcher.reaches("polling");
      assert.equal(watcher.all("reason").at(-1), "silent");
      await deliver(attempt, watcher, 3);

      await finish(attempt, watcher, [2, 3]);
    },
  );

  withEachCredential(
    "a stream whose keep-alives stop is given up for polling",
    { settings: { "streams.keepalive": "1s" } },
    async ({ proxy, attempt, watch }) => {
      const watcher = watch({ readyTimeoutMs: 2000 });
      await watcher.reaches("live");
      proxy.stall();
      await eventually(() =>
        watcher.lines.some(({ state, reason }) => state === "polling" && reason === "silent"),
      );
      await deliver(attempt, watcher, 1);
      await finish(attempt, watcher, [1]);
    },
  );

  inEachSdk(
    "a token is renewed when it is refused, and when it expires mid-stream",
    async ({ t, weir, call }) => {
      const attempt = await weir.begin("demo");
      const lifetimes = [-60, 1, 3600];
      const tokenUrl = await serveTokens(t, () => aliceToken({ exp: inSeconds(lifetimes.shift()) }));
      const watcher = call("watch", { job: attempt.id, tokenUrl });
      await deliver(attempt, watcher, 1);
      await eventually(() => lifetimes.length === 0);
      await deliver(attempt, watcher, 2);

      await finish(attempt, watcher, [1, 2]);
    },
  );

  inEachSdk("a watch that can never work throws", async ({ t, weir, call }) => {
    const { id } = await weir.submit("demo", { user: "bob" });
    const ofAlice = await serveTokens(t, aliceToken);
    assertHas(await call("watch", { job: id, tokenUrl: ofAlice }).outcome(), {
      error: "WeirError",
      status: 404,
    });

    const forged = await serveTokens(t, () => hs256("another secret", { sub: "bob" }));
    assertHas(await call("watch", { job: id, tokenUrl: forged }).outcome(), {
      error: "WeirError",
      status: 401,
    });
  });

  withEachCredential(
    "a cursor that the store does not know brings a gap, then what there is",
    async ({ attempt, watch }) => {
      await attempt.report(log(1));
      const watcher = watch({ after: "abcdef.900" });
      await finish(attempt, watcher, [1]);
      assert.equal(watcher.dataOf("system.gap").length, 1);
    },
  );
});

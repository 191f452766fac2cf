// Makes one call of the client, and prints what comes of it.
import { openAsBlob } from "node:fs";
import { writeFile } from "node:fs/promises";
import { JobError, Weir, WeirError } from "@weir/client";

const options = JSON.parse(process.argv[2]);
const print = (line) => console.log(JSON.stringify(line));

const weir = new Weir({
  url: options.url,
  key: options.key,
  token: options.tokenUrl && (async () => (await fetch(options.tokenUrl)).text()),
  retryMs: options.retryMs,
  readyTimeoutMs: options.readyTimeoutMs ?? 30_000,
  streamAgainMs: 1000,
});

const methods = {
  submit: async ({ type, input, idempotencyKey }) =>
    (await weir.submit(type, input, { user: "alice", idempotencyKey })).id,
  together: ({ jobs }) =>
    Promise.all(
      jobs.map(({ type, input, user, key }) =>
        weir.submit(type, input, { user, idempotencyKey: key }).then(
          (job) => job.input,
          (error) => error.code,
        ),
      ),
    ),
  result: ({ job }) => weir.result(job),
  cancel: async ({ job }) => (await weir.cancel(job)).status,
  answer: ({ job, question, data }) => weir.answer(job, question, data),
  mint: ({ job }) => weir.mintToken("alice", { job, ttlMs: 60_000 }),
  async schedules() {
    const job = { type: "demo", user: "alice", input: { n: 1 }, priority: "low" };
    const put = await weir.putSchedule("new", {
      cron: "@yearly",
      timezone: "Asia/Tokyo",
      overlap: "allow",
      job,
    });
    await weir.deleteSchedule("old");
    return {
      put,
      got: await weir.getSchedule("busy"),
      all: (await weir.listSchedules()).map(({ name }) => name),
    };
  },
  async upload({ path }) {
    const { id } = await weir.upload(await openAsBlob(path), { user: "alice" });
    return (await weir.submit("demo", `${path}.scratch`, { user: "alice", files: { "in.csv": id } })).id;
  },
  download: async ({ job, name, path }) => writeFile(path, await weir.download(job, name)),
  async bulk({ jobs }) {
    const submitted = await weir.submitAll(jobs);
    const claims = await weir.claim(["demo"], { max: 3 });
    const events = [{ type: "job.completed" }];
    const reports = claims.map(({ job, lease }, n) => ({
      job: job.id,
      lease: n ? lease : "lost",
      batch: 1,
      events,
    }));
    const reported = await weir.reportAll(reports);
    return [submitted, reported].map((replies) =>
      replies.map((each) => each.code ?? each.ref ?? each.pause_ms),
    );
  },
  async watch({ job, after, stopAt }) {
    const watch = weir.watch(job, { after, onState: print });
    for await (const event of watch) {
      print({ event });
      if (event.data === stopAt) break;
    }
    return watch.cursor;
  },
};

try {
  print({ value: (await methods[options.method](options)) ?? null });
} catch (error) {
  const line = { error: error.name, message: error.message };
  if (error instanceof WeirError)
    print({ ...line, status: error.status, code: error.code, hint: error.hint });
  else print(error instanceof JobError ? { ...line, status: error.job.status } : line);
}

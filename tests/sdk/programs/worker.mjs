// Works jobs with one of these handlers. worker.py and async_worker.py have the same ones.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Retry, work } from "@weir/client/worker";

const print = (line) => console.log(JSON.stringify(line));

const handlers = {
  async echo(job) {
    job.progress({ percent: 40, stage: "echoing" });
    await job.log("starting", "debug");
    await job.partial(job.input);
    return { input: job.input, user: job.user, attempt: job.attempt };
  },
  async count(job) {
    const total = job.input;
    for (let done = 1; done <= total; done++) {
      job.progress({ done, total, stage: "counting" });
      if (done % (total / 10) === 0) await job.partial(done);
    }
  },
  async flood(job) {
    for (let line = 0; line < job.input.lines; line++) {
      await job.log(String(line).padEnd(job.input.width));
      if (line % 10 === 9) print({ logged: line + 1 });
    }
  },
  async rest(job) {
    await job.log("resting");
    await sleep(job.input);
    return "rested";
  },
  async linger(job) {
    await job.log("lingering");
    if (!job.signal.aborted) await once(job.signal, "abort");
    await job.log("too late").catch(({ reason }) => print({ stopped: reason }));
  },
  async ask(job) {
    const answer = await job.ask("size", { message: "Which size?", park: job.input, state: { step: 2 } });
    return { answer, state: job.state ?? null };
  },
  fail(job) {
    throw job.attempt === 1 ? new Retry("not yet") : new Error("out of stock");
  },
  async oversized(job) {
    for (const line of ["first", "second", "x".repeat(job.input), "never stored"]) await job.log(line);
  },
  unserializable: () => 1n,
};

const { type, handler, ...options } = JSON.parse(process.argv[2]);
work(type, handlers[handler], options);

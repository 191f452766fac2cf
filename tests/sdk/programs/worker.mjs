// Works jobs with one of these handlers. worker.py and async_worker.py have the same ones.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { attach, Fail, Retry, work } from "@weir/client/worker";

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
  async act(job) {
    print({ began: Date.now() });
    try {
      for (const end = Date.now() + job.input.ms; Date.now() < end;) {
        await sleep(20, null, { signal: job.signal });
      }
      return "whole";
    } catch (error) {
      await sleep(job.input.cleanUpMs ?? 0);
      print({ stopped: Date.now() });
      if (job.input.throws) throw error;
      return "cut short";
    }
  },
  async hang(job) {
    if (job.input) await new Promise(() => setInterval(() => {}, 1000));
  },
  block(job) {
    print({ began: Date.now() });
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, job.input ?? Infinity);
    return "unblocked";
  },
  leak(job) {
    if (job.input.fail) throw new Fail(job.input.fail, { field: "size" });
    throw job.attempt === 1 ? new Retry(job.input.secret) : new Error(job.input.secret);
  },
  async halves(job) {
    const half = job.input;
    job.progress({ message: half, stage: half });
    await job.log(half);
    await job.partial({ [half]: half });
    if ((await job.ask(half, { message: half })) === "fail") throw new Fail(half);
    return half;
  },
  async unsendable(job) {
    const cycle = {};
    cycle.self = cycle;
    const value = { nan: NaN, set: new Set([1]), cycle, function: print, error: new Error("hunter2") }[
      job.input
    ];
    await job.log({ value });
    return { value };
  },
  async double(job) {
    const bytes = await new Response(await job.inputFile(job.record.input_files[0].name)).blob();
    await job.file("note é.txt", "é", { mediaType: "text/x-note" });
    return (await job.file("twice.csv", new Blob([bytes, bytes]))).size;
  },
  brief(job) {
    print({ ran: job.id });
    return job.input;
  },
  async redo(job) {
    await job.partial("found");
    return job.ask("go", { message: "Go on?", park: true });
  },
};

const { type, handler, job, ...options } = JSON.parse(process.argv[2]);
if (job) await attach(job, handlers[handler], options);
else work(type, handlers[handler], options);

"""Works jobs with one of these async handlers."""

import asyncio
import time

import weir
from common import options, show, work


async def echo(job):
    job.progress(40, stage="echoing")
    await job.log("starting", "debug")
    await job.partial(job.input)
    return {"input": job.input, "user": job.user, "attempt": job.attempt}


async def count(job):
    for done in job.track(range(1, job.input + 1), "counting"):
        if done % (job.input // 10) == 0:
            await job.partial(done)


async def flood(job):
    for line in range(job.input["lines"]):
        await job.log(str(line).ljust(job.input["width"]))
        if line % 10 == 9:
            show(logged=line + 1)


async def rest(job):
    await job.log("resting")
    time.sleep(job.input / 1000)  # Blocks the event loop, which must not stop the heartbeats.
    return "rested"


async def linger(job):
    try:
        await job.log("lingering")
        await asyncio.Event().wait()
    except asyncio.CancelledError:
        try:
            await job.log("too late")
        except weir.JobStopped as stop:
            show(stopped=stop.reason)


async def ask(job):
    answer = await job.ask("size", "Which size?", park=job.input, state={"step": 2})
    return {"answer": answer, "state": job.state}


async def fail(job):
    raise weir.Retry("not yet") if job.attempt == 1 else ValueError("out of stock")


async def oversized(job):
    for line in ["first", "second", "x" * job.input, "never stored"]:
        await job.log(line)


async def unserializable(job):
    return object()


work(globals()[options["handler"]])

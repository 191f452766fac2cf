"""Works jobs with one of these async handlers."""

import asyncio
import time
from contextlib import suppress

import weir
from common import UNSENDABLE, now, options, show, use_children, work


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


async def act(job):
    show(began=now())
    try:
        return await asyncio.sleep(job.input["ms"] / 1000, "whole")
    except asyncio.CancelledError:
        await asyncio.sleep(job.input.get("cleanUpMs", 0) / 1000)
        show(stopped=now())
        if job.input.get("throws"):
            raise
        return "cut short"


async def hang(job):
    while job.input:
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(1)


async def block(job):
    show(began=now())
    time.sleep(job.input / 1000 if job.input else 3600)
    return "unblocked"


async def leak(job):
    if "fail" in job.input:
        raise weir.Fail(job.input["fail"], {"field": "size"})
    raise (weir.Retry if job.attempt == 1 else OSError)(job.input["secret"])


async def halves(job):
    half = job.input
    job.progress(message=half, stage=half)
    await job.log(half)
    await job.partial({half: half})
    if await job.ask(half, half) == "fail":
        raise weir.Fail(half)
    return half


async def unsendable(job):
    await job.log({"value": UNSENDABLE[job.input]})
    return {"value": UNSENDABLE[job.input]}


async def brief(job):
    show(ran=job.id)
    return job.input


async def redo(job):
    await job.partial("found")
    return await job.ask("go", "Go on?", park=True)


async def double(job):
    path = await job.input_file(job.record.input_files[0].name, job.input)
    path.write_bytes(path.read_bytes() * 2)
    await job.file("note é.txt", "é".encode(), media_type="text/x-note")
    return (await job.file("twice.csv", path)).size


async def fork(job):
    return use_children(job)


work(globals()[options["handler"]])

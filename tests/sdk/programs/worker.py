"""Works jobs with one of these handlers."""

import time

import weir
from common import UNSENDABLE, now, options, show, use_children, work


def echo(job):
    job.progress(40, stage="echoing")
    job.log("starting", "debug")
    job.partial(job.input)
    return {"input": job.input, "user": job.user, "attempt": job.attempt}


def count(job):
    for done in job.track(range(1, job.input + 1), "counting"):
        if done % (job.input // 10) == 0:
            job.partial(done)


def flood(job):
    for line in range(job.input["lines"]):
        job.log(str(line).ljust(job.input["width"]))
        if line % 10 == 9:
            show(logged=line + 1)


def rest(job):
    job.log("resting")
    time.sleep(job.input / 1000)
    return "rested"


def linger(job):
    job.log("lingering")
    job.stopped.wait()
    try:
        job.log("too late")
    except weir.JobStopped as stop:
        show(stopped=stop.reason)


def ask(job):
    return {"answer": job.ask("size", "Which size?", park=job.input, state={"step": 2}), "state": job.state}


def fail(job):
    raise weir.Retry("not yet") if job.attempt == 1 else ValueError("out of stock")


def oversized(job):
    for line in ["first", "second", "x" * job.input, "never stored"]:
        job.log(line)


def unserializable(job):
    return object()


def act(job):
    show(began=now())
    if not job.stopped.wait(job.input["ms"] / 1000):
        return "whole"
    time.sleep(job.input.get("cleanUpMs", 0) / 1000)
    show(stopped=now())
    if job.input.get("throws"):
        raise OSError("interrupted")
    return "cut short"


def hang(job):
    while job.input:
        time.sleep(1)


def leak(job):
    if "fail" in job.input:
        raise weir.Fail(job.input["fail"], {"field": "size"})
    raise (weir.Retry if job.attempt == 1 else OSError)(job.input["secret"])


def halves(job):
    half = job.input
    job.progress(message=half, stage=half)
    job.log(half)
    job.partial({half: half})
    if job.ask(half, half) == "fail":
        raise weir.Fail(half)
    return half


def unsendable(job):
    job.log({"value": UNSENDABLE[job.input]})
    return {"value": UNSENDABLE[job.input]}


def brief(job):
    show(ran=job.id)
    return job.input


def redo(job):
    job.partial("found")
    return job.ask("go", "Go on?", park=True)


def double(job):
    path = job.input_file(job.record.input_files[0].name, job.input)
    path.write_bytes(path.read_bytes() * 2)
    job.file("note é.txt", "é".encode(), media_type="text/x-note")
    return (job.file("twice.csv", path)).size


def fork(job):
    return use_children(job)


work(globals()[options["handler"]])

"""Makes one call of the client, and prints what comes of it."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import weir
from common import bulk_summary, completions, make_client, options, show, show_error, show_state


def together(client, jobs):
    start = threading.Barrier(len(jobs))

    def submit(job):
        start.wait()
        try:
            given = {"user": job["user"], "idempotency_key": job.get("key")}
            return client.submit(job["type"], job["input"], **given).input
        except weir.WeirError as error:
            return error.code

    with ThreadPoolExecutor(len(jobs)) as threads:
        return list(threads.map(submit, jobs))


def call(client, job):
    match options["method"]:
        case "submit":
            key = options.get("idempotencyKey")
            return client.submit(options["type"], options.get("input"), user="alice", idempotency_key=key).id
        case "together":
            return together(client, options["jobs"])
        case "result":
            return client.result(job)
        case "cancel":
            return client.cancel(job).status
        case "answer":
            return client.answer(job, options["question"], options["data"])
        case "mint":
            return client.mint_token("alice", job=job, ttl=60)
        case "schedules":
            given = {"user": "alice", "priority": "low", "timezone": "Asia/Tokyo", "overlap": "allow"}
            put = client.put_schedule("new", "@yearly", "demo", {"n": 1}, **given)
            client.delete_schedule("old")
            names = [each.name for each in client.list_schedules()]
            return {"put": asdict(put), "got": asdict(client.get_schedule("busy")), "all": names}
        case "upload":
            files = {"in.csv": (client.upload(options["path"], user="alice")).id}
            return (client.submit("demo", options["path"] + ".scratch", user="alice", files=files)).id
        case "download":
            client.download(job, options["name"], options["path"])
        case "bulk":
            submitted = client.submit_all(options["jobs"])
            reported = client.report_all(completions(client.claim(["demo"], max=3)))
            return bulk_summary(submitted, reported)
        case "watch":
            watch = client.watch(job, after=options.get("after"), on_state=show_state)
            for event in watch:
                show(event=asdict(event))
                if event.data == options.get("stopAt", ...):
                    break
            return watch.cursor


try:
    show(value=call(make_client(), options.get("job")))
except Exception as error:
    show_error(error)

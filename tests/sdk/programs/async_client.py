"""Makes one call of the async client, and prints what comes of it."""

import asyncio
from dataclasses import asdict

import weir
from common import bulk_summary, completions, make_client, options, show, show_error, show_state


async def input_or_code(client, job):
    try:
        given = {"user": job["user"], "idempotency_key": job.get("key")}
        return (await client.submit(job["type"], job["input"], **given)).input
    except weir.WeirError as error:
        return error.code


async def call(client, job):
    match options["method"]:
        case "submit":
            given = {"user": "alice", "idempotency_key": options.get("idempotencyKey")}
            return (await client.submit(options["type"], options.get("input"), **given)).id
        case "together":
            return await asyncio.gather(*(input_or_code(client, each) for each in options["jobs"]))
        case "result":
            return await client.result(job)
        case "cancel":
            return (await client.cancel(job)).status
        case "answer":
            return await client.answer(job, options["question"], options["data"])
        case "mint":
            return await client.mint_token("alice", job=job, ttl=60)
        case "schedules":
            given = {"user": "alice", "priority": "low", "timezone": "Asia/Tokyo", "overlap": "allow"}
            put = await client.put_schedule("new", "@yearly", "demo", {"n": 1}, **given)
            await client.delete_schedule("old")
            names = [each.name for each in await client.list_schedules()]
            return {"put": asdict(put), "got": asdict(await client.get_schedule("busy")), "all": names}
        case "upload":
            files = {"in.csv": (await client.upload(options["path"], user="alice")).id}
            return (await client.submit("demo", options["path"] + ".scratch", user="alice", files=files)).id
        case "download":
            await client.download(job, options["name"], options["path"])
        case "bulk":
            submitted = await client.submit_all(options["jobs"])
            reported = await client.report_all(completions(await client.claim(["demo"], max=3)))
            return bulk_summary(submitted, reported)
        case "watch":
            watch = client.watch(job, after=options.get("after"), on_state=show_state)
            async for event in watch:
                show(event=asdict(event))
                if event.data == options.get("stopAt", ...):
                    break
            return watch.cursor


try:
    show(value=asyncio.run(call(weir.AsyncClient(make_client()), options.get("job"))))
except Exception as error:
    show_error(error)

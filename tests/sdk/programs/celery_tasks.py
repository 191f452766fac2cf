"""A Celery task whose progress and result go through Weir."""

import os

import weir
from celery import Celery

app = Celery("celery_tasks", broker=os.environ["BROKER_URL"])


@app.task
def add_up(job_id):
    with weir.attach(job_id) as job:
        job.result = sum(job.track(job.input, "adding"))

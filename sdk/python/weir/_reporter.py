import itertools
import logging
import threading
import time
from typing import Any

from ._connection import Call, Connection, job_path
from ._errors import JobStopped, NetworkError, Retry, WeirError, is_transient
from ._outbox import Outbox, Progress, event_line
from ._types import Job, StopReason
from ._waiting import Interrupt, Interrupted, backoff

log = logging.getLogger("weir")

# A handler waits while more than this is unsent.
_ROOM_BYTES = 1024 * 1024
# Cancels and answers arrive in the replies to reports, so heartbeats are more frequent than the lease needs.
_IDLE_BEAT = 2.0
_ASKING_BEAT = 0.25


class Reporter:
    """Sends one attempt's events in numbered batches, and keeps its lease alive.

    It has a thread of its own, so it goes on while the handler blocks.
    """

    def __init__(self, connection: Connection, claim: Any) -> None:
        self.job = Job.from_json(claim["job"])
        self.stopped = Interrupt()
        self._stop_reason: StopReason | None = None
        self._ending: StopReason | None = None
        self._connection = connection
        self._lease: str = claim["lease"]
        self._lease_third: float = claim["lease_ms"] / 3000
        self._answers = {
            asked["key"]: asked.get("answer") for asked in self.job.questions if asked["answered"]
        }
        self._asking = 0
        self._batch = 0
        self._next_send_at = 0.0
        self._outbox = Outbox()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name=f"weir-report-{self.job.id}", daemon=True)
        self._thread.start()

    def progress(self, progress: Progress) -> None:
        with self._changed:
            self._raise_if_over()
            self._outbox.hold(progress, time.time())
            self._wake_if_due()

    def add(self, line: bytes) -> bool:
        """Queues a lossless event. If it gives true, the caller must `wait_for_room`."""
        with self._changed:
            self._raise_if_over()
            self._outbox.add(line)
            self._wake_if_due()
            return self._is_full()

    def wait_for_room(self) -> None:
        with self._changed:
            while self._is_full():
                self._raise_if_stopped()
                paused = self._outbox.paused_until - time.monotonic()
                self._changed.wait(paused if paused > 0 else self._lease_third)

    def is_answered(self, key: str) -> bool:
        return key in self._answers

    def wait_for_answer(self, key: str) -> Any:
        with self._changed:
            self._asking += 1
            self._changed.notify_all()
            try:
                while key not in self._answers:
                    self._raise_if_stopped()
                    self._changed.wait()
                return self._answers[key]
            finally:
                self._asking -= 1

    def finish(self, line: bytes, reason: StopReason = "ended") -> None:
        """Ends the attempt with this line, after all before it. Only the first call counts."""
        with self._changed:
            if not self._ending:
                self._ending, self._outbox.last = reason, line
                self._changed.notify_all()

    def complete(self, result: Any) -> None:
        self.finish(event_line("job.completed", result))

    def fail(self, error: BaseException) -> None:
        self.finish(_failure_line(str(error) or type(error).__name__, retry=isinstance(error, Retry)))

    def join(self) -> None:
        """Waits until the job is no longer this worker's."""
        self._thread.join()

    def release(self) -> None:
        """Gives the job back, with no attempt spent."""
        if not self._stop("released"):
            return
        call = Call(
            "POST", f"{job_path(self.job.id)}/release", headers={"Weir-Lease": self._lease}, timeout=2
        )
        try:
            self._connection.send(call, retry_for=2)
        except (WeirError, NetworkError) as error:
            if not _lost_job(error):
                log.warning("job %s was not given back, and will be retried: %s", self.job.id, error)

    def _stop(self, reason: StopReason) -> bool:
        with self._changed:
            if self._stop_reason:
                return False
            self._stop_reason = reason
            self._changed.notify_all()
        self.stopped.set()
        return True

    def _raise_if_stopped(self) -> None:
        if self._stop_reason:
            raise JobStopped(self._stop_reason)

    def _raise_if_over(self) -> None:
        if reason := self._stop_reason or self._ending:
            raise JobStopped(reason)

    def _is_full(self) -> bool:
        return self._outbox.size > _ROOM_BYTES or time.monotonic() < self._outbox.paused_until

    def _wake_if_due(self) -> None:
        if self._outbox.due_at() < self._next_send_at:
            self._next_send_at = 0
            self._changed.notify_all()

    def _run(self) -> None:
        try:
            while True:
                lines, ends = self._next_batch(time.monotonic())
                accepted = self._deliver(lines)
                if ends or not accepted:
                    self._stop(self._ending if accepted and self._ending else "ended")
                    return
        except Interrupted:
            return
        except Exception as error:
            if not _lost_job(error):
                log.exception("job %s cannot be reported", self.job.id)
            canceled = isinstance(error, WeirError) and (error.code == "job_canceled" or error.status == 404)
            self._stop("canceled" if canceled else "lease_lost")

    def _next_batch(self, idle_since: float) -> tuple[list[bytes], bool]:
        with self._changed:
            while not self._stop_reason:
                now = time.monotonic()
                beat = min(self._lease_third, _ASKING_BEAT if self._asking else _IDLE_BEAT)
                self._next_send_at = min(self._outbox.due_at(), idle_since + beat)
                if now >= self._next_send_at:
                    return self._outbox.take(now)
                self._changed.wait(self._next_send_at - now)
        raise Interrupted

    def _deliver(self, lines: list[bytes]) -> bool:
        """If Weir refuses a batch, the lines before the bad one are still stored, and the job fails."""
        try:
            self._post(lines)
            return True
        except WeirError as error:
            if error.status not in (400, 413, 422) or not lines:
                raise
            if len(lines) > 1:
                half = len(lines) // 2
                return self._deliver(lines[:half]) and self._deliver(lines[half:])
            message = f"Weir refused an event: {error} ({error.limit or error.code})"
            log.error("job %s: %s", self.job.id, message)
            self._post([_failure_line(message, retry=False)])
            return False

    def _post(self, lines: list[bytes]) -> None:
        """No lines make a heartbeat. A batch keeps its number until it is acknowledged."""
        headers = {"Content-Type": "application/x-ndjson", "Weir-Lease": self._lease}
        if lines:
            headers["Weir-Batch"] = str(self._batch + 1)
        call = Call("POST", f"{job_path(self.job.id)}/events", headers=headers, body=b"".join(lines))
        call.timeout = min(self._connection.timeout, max(self._lease_third, 5))
        call.interrupt = self.stopped
        for failures in itertools.count(1):
            try:
                self._accept(self._connection.once(call))
                self._batch += bool(lines)
                return
            except (WeirError, NetworkError) as error:
                if not is_transient(error):
                    raise
                self.stopped.sleep(min(backoff(failures, error), self._lease_third))
                if lines and isinstance(error, WeirError) and error.status == 429:
                    self._post([])

    def _accept(self, receipt: Any) -> None:
        with self._changed:
            self._outbox.paused_until = time.monotonic() + receipt["pause_ms"] / 1000
            if interval_ms := receipt.get("progress_interval_ms"):
                self._outbox.progress_interval = interval_ms / 1000
            self._answers |= receipt.get("answers", {})
            self._changed.notify_all()


def _failure_line(message: str, retry: bool) -> bytes:
    return event_line("job.failed", {"message": message, "retry": retry})


def _lost_job(error: Exception) -> bool:
    return isinstance(error, WeirError) and error.status in (404, 409)

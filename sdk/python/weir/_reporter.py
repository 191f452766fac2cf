import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Literal

from ._connection import Call, Connection
from ._errors import JobStopped, NetworkError, WeirError, is_transient, lost_job
from ._gatherer import Envelope, Gatherer
from ._lease import Lease
from ._lines import failure_line
from ._outbox import Outbox, Progress
from ._stop import Stop
from ._types import Claim, StopReason
from ._waiting import Interrupt, Interrupted, backoff

# Weir took the attempt's last line, took the job back, or said that it was gone; or the worker gave up first.
Ending = Literal["reported", "released", "lost", "closed"]

log = logging.getLogger("weir")

# A handler waits while more than this is unsent.
_ROOM_BYTES = 1024 * 1024
_ASKING_BEAT = 0.25


def wrap_reports(items: bytes, _freed: int = 0) -> Envelope:
    return Envelope("/v1/bulk/reports", b'{"reports":%b}' % items)


class Reporter:
    """Sends one attempt's events in numbered batches, and keeps its lease alive.

    It has a thread of its own, so it goes on while the handler blocks. It goes on trying after the handler
    has been stopped for want of a renewal, since the lease may outlast an outage of Weir.
    """

    def __init__(
        self, connection: Connection, gatherer: Gatherer, claim: Claim, lease: Lease, stop: Stop
    ) -> None:
        self.claim = claim
        self.job = claim.job
        self.stop = stop
        self.lease = lease
        self._closed = Interrupt()
        self._ending: StopReason | None = None
        self._release: Call | None = None
        self._outcome: Ending | None = None
        self._said_held = False
        self._process = os.getpid()
        self.connection = connection
        self._gatherer = gatherer
        self._answers = {
            asked["key"]: asked.get("answer") for asked in self.job.questions if asked["answered"]
        }
        self._asking = 0
        self._tracked: deque[tuple[int, Future[None]]] = deque()
        self._batch = 0
        self._next_send_at = 0.0
        self._outbox = Outbox()
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name=f"weir-report-{self.job.id}", daemon=True)
        self._thread.start()

    def may_start(self) -> bool:
        """Waits until the lease is certain, as that of a claim that came late is not."""
        with self._changed:
            self._changed.wait_for(lambda: self.stop.reason or time.monotonic() < self.lease.stop_at)
            return not self.stop.reason

    def watch_lease(self, returned: threading.Event) -> None:
        """Stops a handler that has not `returned` before its lease runs out, even while a request hangs."""
        # No other worker can get a job that has one attempt, so its work may go on through any outage.
        if self.job.attempts == 1 or not self.may_start():
            return
        while (left := self.lease.stop_at - time.monotonic()) > 0:
            if self.stop.interrupt.event.wait(left):
                return
        if not returned.is_set():
            self.stop_handler("lease_lost")
            log.warning(
                "job %s: the lease could not be renewed in time, so the handler is told to stop", self.job.id
            )

    def progress(self, progress: Progress) -> None:
        if os.getpid() != self._process:
            return
        with self._changed:
            self._raise_if_over()
            self._outbox.hold(progress, time.time())
            self._wake_if_due()

    def add(self, line: bytes) -> bool:
        """Queues a lossless event. If it gives true, the caller must `wait_for_room`."""
        self.refuse_in_child()
        with self._changed:
            self._raise_if_over()
            self._outbox.add(line)
            self._wake_if_due()
            return self._is_full()

    def add_tracked(self, line: bytes) -> Future[None]:
        """The future is done once Weir has stored the line or the handler has been stopped."""
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()
        with self._changed:
            self.add(line)
            self._tracked.append((self._outbox.added, done))
        return done

    def wait_for_room(self) -> None:
        with self._changed:
            while self._is_full():
                self.stop.check()
                paused = self._outbox.paused_until - time.monotonic()
                self._changed.wait(paused if paused > 0 else None)

    def is_answered(self, key: str) -> bool:
        return key in self._answers

    def wait_for_answer(self, key: str) -> Any:
        with self._changed:
            self._asking += 1
            self._changed.notify_all()
            try:
                while key not in self._answers:
                    self.stop.check()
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

    def park(self, lines: bytes) -> None:
        """Ends the run with a wait, unless the handler has been stopped."""
        with self._changed:
            if not self.stop.reason:
                self.finish(lines, "parked")

    def release(self, started: bool) -> None:
        """Says that the work has stopped. Unless the attempt has a last line, the job is then given back."""
        with self._changed:
            if not self._ending:
                self._ending, self._release = "released", self.lease.release(started)
                self._changed.notify_all()

    def stop_handler(self, reason: StopReason) -> None:
        with self._changed:
            self.stop.tell(reason)
            self._resolve_through(self._outbox.added)
            self._changed.notify_all()

    def close(self) -> None:
        """Gives up on whatever is unsent."""
        self._closed.set()
        with self._changed:
            self._changed.notify_all()

    def join(self, timeout: float | None = None) -> Ending | None:
        """Waits until the job is no longer this worker's."""
        self._thread.join(timeout)
        return self._outcome

    def refuse_in_child(self) -> None:
        if os.getpid() != self._process:
            raise RuntimeError("a forked process cannot report on a job: pass the data to its parent")

    def check(self) -> None:
        """Raises unless the caller may still report."""
        self.refuse_in_child()
        self._raise_if_over()

    def _resolve_through(self, count: int) -> None:
        while self._tracked and self._tracked[0][0] <= count:
            self._tracked.popleft()[1].set_result(None)

    def _raise_if_over(self) -> None:
        self.stop.check()
        if self._ending:
            raise JobStopped(self._ending)

    def _is_full(self) -> bool:
        return self._outbox.size > _ROOM_BYTES or time.monotonic() < self._outbox.paused_until

    def _wake_if_due(self) -> None:
        if self._outbox.due_at() < self._next_send_at:
            self._next_send_at = 0
            self._changed.notify_all()

    def _run(self) -> None:
        reason: StopReason
        try:
            self._outcome, reason = self._send_all()
        except Interrupted:
            self._outcome, reason = "closed", "released"
        except Exception as error:
            if not lost_job(error):
                log.exception("job %s cannot be reported", self.job.id)
            canceled = isinstance(error, WeirError) and (error.code == "job_canceled" or error.status == 404)
            self._outcome, reason = "lost", "canceled" if canceled else "lease_lost"
        self.stop_handler(reason)

    def _send_all(self) -> tuple[Ending, StopReason]:
        while True:
            batch = self._next_batch()
            if isinstance(batch, Call):
                self._persist(batch, self.connection.once)
                return "released", "released"
            lines, ends = batch
            # A handler that parks has yet to unwind.
            if not self._deliver(lines, frees_slot=ends and self._ending == "ended"):
                return "reported", "ended"
            with self._changed:
                self._resolve_through(self._outbox.taken)
            if ends:
                return "reported", self._ending or "ended"

    def _next_batch(self) -> tuple[list[bytes], bool] | Call:
        """Waits for lines and whether they end the attempt, or for the release that follows them all."""
        with self._changed:
            while True:
                self._closed.check()
                if self._release and not self._outbox.size:
                    return self._release
                now = time.monotonic()
                beat = min(self.lease.beat, _ASKING_BEAT) if self._asking else self.lease.beat
                self._next_send_at = min(self._outbox.due_at(), self.lease.renewed_at + beat)
                if now >= self._next_send_at:
                    return self._outbox.take(now)
                self._changed.wait(self._next_send_at - now)

    def _deliver(self, lines: list[bytes], frees_slot: bool = False) -> bool:
        """If Weir refuses a batch, the lines before the bad one are still stored, and the job fails."""
        try:
            self._post(lines, frees_slot)
            return True
        except WeirError as error:
            if not lines or not (error.status in (400, 413, 422) or error.code == "unknown_type"):
                raise
            if len(lines) > 1:
                half = len(lines) // 2
                return self._deliver(lines[:half]) and self._deliver(lines[half:])
            message = f"Weir refused an event: {error} ({error.limit or error.code})"
            log.error("job %s: %s", self.job.id, message)
            self._post([failure_line(ValueError(message))])
            return False

    def _post(self, lines: list[bytes], frees_slot: bool = False) -> None:
        """A batch keeps its number until it is acknowledged, so a repeat is harmless."""
        call, item = self.lease.report(lines, self._batch + 1), self.lease.report_item(lines, self._batch + 1)
        self._accept(*self._persist(call, lambda call: self._gatherer.once(call, item, frees_slot)))
        self._batch += bool(lines)

    def _persist(self, call: Call, send: Callable[[Call], Any]) -> tuple[Any, float]:
        """Gives Weir's reply, and when the request that got it was sent."""
        call.timeout = min(self.connection.timeout, max(self.lease.seconds / 4, 5))
        call.interrupt = self._closed
        failures = 0
        while True:
            sent_at = time.monotonic()
            try:
                return send(call), sent_at
            except (WeirError, NetworkError) as error:
                if not is_transient(error):
                    raise
                self._say_if_held(error)
                failures += 1
                self._closed.sleep(min(backoff(failures, error), self.lease.seconds / 4))
                no_room = isinstance(error, WeirError) and (error.status == 429 or error.code == "store_full")
            if no_room and call.body:
                self._post([])

    def _say_if_held(self, error: Exception) -> None:
        if isinstance(error, WeirError) and error.limit == "limits.owner_bytes" and not self._said_held:
            self._said_held = True
            log.warning("job %s: held until its user has room: %s (%s)", self.job.id, error, error.limit)

    def _accept(self, receipt: Any, sent_at: float) -> None:
        with self._changed:
            self.lease.renewed_at = sent_at
            self._outbox.paused_until = time.monotonic() + receipt["pause_ms"] / 1000
            if interval_ms := receipt.get("progress_interval_ms"):
                self._outbox.progress_interval = interval_ms / 1000
            self._answers |= receipt.get("answers", {})
            self._changed.notify_all()

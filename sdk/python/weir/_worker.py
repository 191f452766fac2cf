import asyncio
import inspect
import itertools
import math
import os
import signal
import socket
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from ._connection import Call, Connection, job_path, type_path
from ._errors import JobStopped, NetworkError, Retry, WeirError, is_transient
from ._reporter import Reporter, log
from ._running import AsyncRunningJob, RunningJob
from ._waiting import Interrupt, Interrupted, backoff, in_thread, jitter

Handler = Callable[[RunningJob], Any] | Callable[[AsyncRunningJob], Awaitable[Any]]

_CLAIM_WAIT = 25
_MOST_CLAIMED = 100


class Worker:
    """Works jobs of `type`, through any outage, until it is stopped. What `handler` returns is the result.

    Each plain handler has a thread; async ones share an event loop. `declare` is the type's definition;
    without it the type gets Weir's defaults, unless it is declared already. `stop` lets running jobs finish
    for `grace` seconds before it gives them back.
    """

    def __init__(
        self,
        type: str,
        handler: Handler,
        *,
        url: str | None = None,
        key: str | None = None,
        concurrency: int = 1,
        declare: dict[str, Any] | None = None,
        name: str | None = None,
        grace: float = 25,
    ) -> None:
        if concurrency < 1:
            raise ValueError(f"concurrency must be at least 1, not {concurrency}")
        self._type = type
        self._handler: Callable[[Any], Any] = handler
        self._is_async = any(map(inspect.iscoroutinefunction, (handler, getattr(handler, "__call__"))))
        self._connection = Connection(url, key)
        self._concurrency = concurrency
        self._definition = declare
        self._name = name or f"{socket.gethostname()}:{os.getpid()}"
        self._grace = grace
        self._loop: asyncio.AbstractEventLoop | None = None
        self._running: set[Reporter] = set()
        self._changed = threading.Condition()
        self._stopping = Interrupt()
        self._deadline = math.inf

    def run(self) -> None:
        """Returns once stopped. On the main thread, SIGTERM and SIGINT stop it, and a second one at once."""
        with self._stopping_on_signals():
            if self._is_async:
                asyncio.run(self.run_async())
            else:
                self._serve()

    async def run_async(self) -> None:
        """The same within a running event loop. It leaves signals alone; canceling it gives its jobs back."""
        self._loop = asyncio.get_running_loop()
        serving = asyncio.ensure_future(in_thread(self._serve))
        try:
            await asyncio.shield(serving)
        except asyncio.CancelledError:
            self.stop(0)
            await serving
            raise

    def stop(self, grace: float | None = None) -> None:
        """May be called from any thread."""
        with self._changed:
            self._deadline = min(self._deadline, time.monotonic() + (self._grace if grace is None else grace))
            self._stopping.set()
            self._changed.notify_all()

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        def stop(*_: object) -> None:
            # A signal's handler runs between any two steps of the main thread, so it must not take its locks.
            threading.Thread(target=self.stop, args=[0 if self._stopping.event.is_set() else None]).start()

        numbers = (
            (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
        )
        previous = {number: signal.signal(number, stop) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def _serve(self) -> None:
        try:
            with suppress(Interrupted):
                self._declare()
                while True:
                    self._claim()
        except BaseException:
            self.stop()
            raise
        finally:
            with self._changed:
                while self._running and (left := self._deadline - time.monotonic()) > 0:
                    self._changed.wait(min(left, 60))
                unfinished = list(self._running)
            releases = [threading.Thread(target=reporter.release) for reporter in unfinished]
            for release in releases:
                release.start()
            for release in releases:
                release.join()

    def _persist(self, call: Call) -> Any:
        call.interrupt = self._stopping
        for failures in itertools.count(1):
            self._stopping.check()
            try:
                return self._connection.once(call)
            except (WeirError, NetworkError) as error:
                if not is_transient(error):
                    raise
                if failures == 1:
                    log.warning("%s; trying again", error)
                self._stopping.sleep(backoff(failures, error))

    def _declare(self) -> None:
        headers = {"If-None-Match": "*"} if self._definition is None else {}
        try:
            self._persist(Call("PUT", type_path(self._type), self._definition or {}, headers=headers))
        except WeirError as error:
            if error.code != "type_exists":
                raise

    def _claim(self) -> None:
        with self._changed:
            while len(self._running) >= self._concurrency:
                self._stopping.check()
                self._changed.wait()
            free = min(self._concurrency - len(self._running), _MOST_CLAIMED)
        body = {"types": [self._type], "max": free, "wait_ms": _CLAIM_WAIT * 1000, "worker": self._name}
        call = Call("POST", "/v1/claims", body, timeout=_CLAIM_WAIT + self._connection.timeout)
        claims = self._persist(call)["claims"]
        for claim in claims:
            reporter = Reporter(self._connection, claim)
            with self._changed:
                self._running.add(reporter)
            threading.Thread(target=self._work, args=[reporter], daemon=True).start()
        if not claims:
            self._stopping.sleep(jitter(0.25))  # A replica that is draining or overloaded answers at once.

    def _work(self, reporter: Reporter) -> None:
        try:
            reporter.complete(self._call_handler(reporter))
        except BaseException as error:
            if not reporter.stopped.event.is_set() and not isinstance(error, (Retry, JobStopped)):
                log.exception("job %s failed", reporter.job.id)
            reporter.fail(error)
        reporter.join()
        with self._changed:
            self._running.remove(reporter)
            self._changed.notify_all()

    def _call_handler(self, reporter: Reporter) -> Any:
        if self._is_async and self._loop:
            return asyncio.run_coroutine_threadsafe(self._await_handler(reporter), self._loop).result()
        return self._handler(RunningJob(reporter))

    async def _await_handler(self, reporter: Reporter) -> Any:
        task = asyncio.ensure_future(self._handler(AsyncRunningJob(reporter)))
        with reporter.stopped.calling(lambda: task.get_loop().call_soon_threadsafe(task.cancel)):
            return await task


def work(
    type: str,
    handler: Handler,
    *,
    url: str | None = None,
    key: str | None = None,
    concurrency: int = 1,
    declare: dict[str, Any] | None = None,
    name: str | None = None,
    grace: float = 25,
) -> None:
    """Runs a Worker until SIGTERM or SIGINT."""
    Worker(
        type, handler, url=url, key=key, concurrency=concurrency, declare=declare, name=name, grace=grace
    ).run()


@contextmanager
def attach(job_id: str, *, url: str | None = None, key: str | None = None) -> Iterator[RunningJob]:
    """Runs one pending job in the `with` block, for a task that some other queue has delivered.

    Leaving the block completes the job with `job.result`. An exception fails it and goes on up. A cancel ends
    the block quietly, and an exit or Ctrl-C gives the job back.
    """
    connection = Connection(url, key)
    reporter = Reporter(connection, connection.send(Call("POST", f"{job_path(job_id)}/claim")))
    job = RunningJob(reporter)
    try:
        yield job
        reporter.complete(job.result)
    except JobStopped:
        if not job.stopped.is_set():  # Another job's, in a block within a block.
            reporter.release()
            raise
    except Exception as error:
        reporter.fail(error)
        raise
    except BaseException:
        reporter.release()
        raise
    finally:
        reporter.join()

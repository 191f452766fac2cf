import json
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from ._connection import Call, Connection, job_path
from ._errors import NetworkError, Silence, WeirError, is_transient
from ._types import Event, LinkState
from ._waiting import Interrupt, Interrupted, backoff, jitter

OnState = Callable[[LinkState, str | None], object]
# Yields events, and returns how long to wait before the next request.
_Request = Generator[Event, None, float]

_KEEPALIVE_MS = 15_000
_LONGEST_POLLING = 120.0


class Watch:
    """A job's events, each once and in order: by stream when it can, and by polling when it must.

    `cursor` lies just after the last event given out. `reason` says why `state` is not live: network,
    draining, overloaded, limited or silent.
    """

    def __init__(
        self,
        connection: Connection,
        job_id: str,
        after: str | None,
        on_state: OnState | None,
        ready_timeout: float,
        stream_again: float,
    ) -> None:
        self.cursor = after
        self.state: LinkState = "connecting"
        self.reason: str | None = None
        self._connection = connection
        self._path = f"{job_path(job_id)}/events"
        self._on_state = on_state
        self._ready_timeout = ready_timeout
        self._stream_again = stream_again
        self._interrupt = Interrupt()
        self._progress: tuple[object, ...] = ()
        self._done = False
        self._failures = 0
        self._fallbacks = 0
        self._poll_until = 0.0
        self._poll_reason = ""

    def close(self) -> None:
        """Ends the loop quietly, from any thread. The job goes on."""
        self._interrupt.set()

    def __iter__(self) -> Iterator[Event]:
        try:
            while not self._done:
                try:
                    pause = yield from self._poll() if time.monotonic() < self._poll_until else self._stream()
                except (WeirError, NetworkError) as error:
                    if not is_transient(error):
                        raise
                    pause = self._recover(error)
                if not self._done:
                    self._interrupt.sleep(pause)
        except Interrupted:
            return
        finally:
            self._set_state("ended")

    def _call(self, accept: str, timeout: float | None = None) -> Call:
        query, headers = {"after": self.cursor}, {"Accept": accept}
        return Call(
            "GET", self._path, query=query, headers=headers, timeout=timeout, interrupt=self._interrupt
        )

    def _lines(self) -> Generator[Event, None, None]:
        with self._connection.open(self._call("application/x-ndjson", self._ready_timeout)) as reply:
            self._done = reply.response.status == 204
            for line in reply.response:
                if not line.strip():
                    continue
                if not line.endswith(b"\n"):
                    raise ConnectionResetError("the stream broke off within an event")
                event = Event.from_json(json.loads(line))
                if event.type == "system.ready":
                    self.cursor = event.id
                    keepalive = event.data.get("keepalive_ms", _KEEPALIVE_MS) / 1000
                    reply.socket.settimeout(2 * keepalive + self._ready_timeout)
                    # A short stream begins like any other, but comes whole.
                    if not reply.response.getheader("Content-Length"):
                        self._failures = self._fallbacks = 0
                        self._set_state("live")
                else:
                    yield event

    def _stream(self) -> _Request:
        try:
            with closing(self._lines()) as events:
                for event in events:
                    match event.type:
                        case "system.overloaded" | "system.limited":
                            self._fall_back(event.type.removeprefix("system."))
                            return jitter(event.data.get("poll_ms", 1000) / 1000)
                        case "system.draining":
                            self._set_state("reconnecting", "draining")
                            return jitter(event.data.get("poll_ms", 1000) / 1000)
                        case "system.token_expired":
                            self._connection.expire_token()
                            return 0
                        case _:
                            yield from self._give(event)
                            if self._done:
                                return 0
        except Silence:
            self._fall_back("silent")
            return 0
        return backoff(1)  # Weir closes old streams so that they spread over its replicas.

    def _poll(self) -> _Request:
        page = self._connection.once(self._call("application/json"))
        self._failures = 0
        self._set_state("polling", self._poll_reason)
        for document in page["events"]:
            yield from self._give(Event.from_json(document))
        self.cursor = page["cursor"]
        self._done = page["done"]
        return jitter(page["poll_ms"] / 1000)

    def _give(self, event: Event) -> Iterator[Event]:
        self._interrupt.check()
        if event.type == "job.progress":
            # Every poll and reconnection brings the current progress again.
            previous, self._progress = self._progress, (event.attempt, event.time, event.data)
            if previous == self._progress:
                return
        self.cursor = event.id
        self._done = event.final
        yield event

    def _fall_back(self, reason: str, at_least: float = 0) -> None:
        spell = min(self._stream_again * 2 ** min(self._fallbacks, 16), _LONGEST_POLLING)
        self._fallbacks += 1
        self._poll_until = time.monotonic() + jitter(spell) + at_least
        self._poll_reason = reason
        self._set_state("polling", reason)

    def _recover(self, error: Exception) -> float:
        self._failures += 1
        pause = backoff(self._failures, error)
        if isinstance(error, WeirError) and (error.status == 429 or error.code == "overloaded"):
            self._fall_back("limited" if error.status == 429 else "overloaded", pause)
        else:
            self._set_state("reconnecting", "network")
        return pause

    def _set_state(self, state: LinkState, reason: str | None = None) -> None:
        if (state, reason) != (self.state, self.reason):
            self.state, self.reason = state, reason
            if self._on_state:
                self._on_state(state, reason)

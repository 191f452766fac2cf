import functools
import http.client
import itertools
import json
import os
import socket
import ssl
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import quote, urlencode, urlsplit

from ._errors import NetworkError, Silence, WeirError, is_transient
from ._waiting import Interrupt, backoff

Token = str | Callable[[], str]

_KEPT_CONNECTIONS = 16
# Past this, a proxy may have closed an idle connection.
_IDLE_SECONDS = 4.0


@dataclass
class Call:
    method: str
    path: str
    json: Any = None
    query: dict[str, Any] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None
    # In place of `body`, and of reading the reply as JSON. Each try calls them anew.
    pieces: Callable[[], Iterator[bytes]] | None = None
    receive: Callable[[http.client.HTTPResponse], Any] | None = None
    timeout: float | None = None
    interrupt: Interrupt = field(default_factory=Interrupt)


def job_path(job_id: str) -> str:
    if not job_id:
        raise ValueError("a job's id is required")
    return f"/v1/jobs/{quote(job_id, safe='')}"


def type_path(name: str) -> str:
    return f"/v1/types/{quote(name, safe='')}"


def schedule_path(name: str) -> str:
    if not name:
        raise ValueError("a schedule's name is required")
    return f"/v1/schedules/{quote(name, safe='')}"


def encode(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # A file name that is not UTF-8 holds lone surrogates. Python's escape for one is JSON's too.
    return text.encode(errors="backslashreplace")


def well_formed(text: str) -> str:
    """Spells lone surrogates as Weir does in names and keys."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


@dataclass
class Reply:
    response: http.client.HTTPResponse
    socket: socket.socket


class Connection:
    """Where Weir is, who is calling, and how a request is tried again. Threads may share one."""

    def __init__(
        self, url: str | None, credential: Token | None, timeout: float = 30, retry_for: float = 15
    ) -> None:
        self.url = (url or os.environ.get("WEIR_URL") or "http://127.0.0.1:7480").rstrip("/")
        self._address = urlsplit(self.url)
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise ValueError(f"Weir's url must start with http:// or https://, unlike {self.url!r}")
        source = credential or os.environ.get("WEIR_KEY")
        if not source:
            raise ValueError("Weir needs a `key` or a `token` (or WEIR_KEY)")
        self.timeout = timeout
        self._retry_for = retry_for
        self._source = source
        # A token is a JWT, whose first part is a JSON object in base64.
        self.has_key = isinstance(source, str) and not source.strip().startswith("eyJ")
        self._token: str | None = None
        self._idle: list[tuple[http.client.HTTPConnection, float, int]] = []
        weakref.finalize(self, _close_all, self._idle)

    def expire_token(self) -> None:
        self._token = None

    def send(self, call: Call, retry_for: float | None = None) -> Any:
        """Only for calls that are safe to repeat."""
        return self.retrying(lambda: self.once(call), call.interrupt, retry_for)

    def retrying(
        self, attempt: Callable[[], Any], interrupt: Interrupt, retry_for: float | None = None
    ) -> Any:
        deadline = time.monotonic() + (self._retry_for if retry_for is None else retry_for)
        for failures in itertools.count(1):
            try:
                return attempt()
            except (WeirError, NetworkError) as error:
                delay = backoff(failures, error)
                if not _clears_soon(error) or time.monotonic() + delay > deadline:
                    raise
            interrupt.sleep(delay)

    def once(self, call: Call) -> Any:
        with self.open(call) as reply:
            if call.receive:
                return call.receive(reply.response)
            return json.loads(reply.response.read() or b"null")

    @contextmanager
    def open(self, call: Call) -> Iterator[Reply]:
        """Sends a request, with a new token if the old one is refused."""
        for may_renew in (callable(self._source), False):
            with self._exchange(call) as reply:
                if reply.response.status == 401 and may_renew:
                    self.expire_token()
                    continue
                if reply.response.status >= 300:
                    raise self._refusal(reply.response)
                yield reply
                return

    def _credential(self) -> str:
        token = self._token
        if token is None:
            try:
                token = self._token = (self._source() if callable(self._source) else self._source).strip()
            except OSError as error:
                raise NetworkError(f"no token: {error}") from error
        return token

    @contextmanager
    def _exchange(self, call: Call) -> Iterator[Reply]:
        headers = {
            "Accept": "application/json",
            "Authorization": f"Bearer {self._credential()}",
            **call.headers,
        }
        body = call.pieces() if call.pieces else call.body
        if call.json is not None:
            headers["Content-Type"] = "application/json"
            body = encode(call.json)
        query = urlencode({name: well_formed(str(value)) for name, value in given(**call.query).items()})
        target = self._address.path + call.path + (f"?{query}" if query else "")
        timeout = call.timeout or self.timeout

        peer = self._take()
        response = None
        reusable = False
        try:
            if peer.sock is None:
                peer.timeout = min(timeout, 5)  # An interrupt cannot reach a socket that is still connecting.
                peer.connect()
            wire = cast(socket.socket, peer.sock)
            wire.settimeout(timeout)
            with call.interrupt.calling(lambda: _shut_down(wire)):
                # Weir refuses an oversized body without reading it, and its reason is still there to read.
                with suppress(BrokenPipeError, ConnectionResetError):
                    peer.request(call.method, target, body, headers)
                response = peer.getresponse()
                yield Reply(response, wire)
            reusable = response.isclosed() and not call.interrupt.event.is_set()
        except TimeoutError as error:
            raise Silence(f"{self.url} has gone silent") from error
        except json.JSONDecodeError as error:
            call.interrupt.check()
            raise NetworkError(f"the answer from {self.url} is not Weir's: it is not JSON") from error
        except (OSError, http.client.HTTPException) as error:
            call.interrupt.check()
            raise NetworkError(f"cannot reach Weir at {self.url}: {error}") from error
        finally:
            if response:
                response.close()
            if reusable and len(self._idle) < _KEPT_CONNECTIONS:
                self._idle.append((peer, time.monotonic(), os.getpid()))
            else:
                peer.close()

    def _take(self) -> http.client.HTTPConnection:
        with suppress(IndexError):
            while True:
                peer, since, process = self._idle.pop()
                # A forked child, as in Celery, must not speak on its parent's sockets.
                if process == os.getpid() and time.monotonic() - since < _IDLE_SECONDS:
                    return peer
                peer.close()
        if self._address.scheme == "https":
            return http.client.HTTPSConnection(self._address.netloc, context=_tls())
        return http.client.HTTPConnection(self._address.netloc)

    def _refusal(self, response: http.client.HTTPResponse) -> WeirError:
        body = response.read()
        problem = {"code": f"http_{response.status}", "detail": f"{self.url} answered {response.status}"}
        if response.headers.get_content_type() == "application/problem+json":
            problem |= json.loads(body)
        seconds = response.getheader("Retry-After", "")
        return WeirError(response.status, problem, int(seconds) if seconds.isdecimal() else None)


@functools.cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _shut_down(wire: socket.socket) -> None:
    with suppress(OSError):
        wire.shutdown(socket.SHUT_RDWR)


def _close_all(idle: list[tuple[http.client.HTTPConnection, float, int]]) -> None:
    for peer, _, _ in idle:
        peer.close()


def _clears_soon(error: Exception) -> bool:
    """A quota on jobs, or a full queue, lasts as long as jobs do: the caller should hear of it at once."""
    if isinstance(error, WeirError) and error.code in ("limit_reached", "queue_full"):
        return "requests_per_" in (error.limit or "")
    return is_transient(error)

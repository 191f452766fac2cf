import json
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ._connection import Call, Connection
from ._errors import NetworkError, WeirError, is_transient

# A longer item goes alone, so that nobody waits while it is sent, checked and stored.
_LONGEST_ITEM = 16 * 1024
_LONGEST_REQUEST = 256 * 1024
_MOST_ITEMS = 100
# For so long after a request has left, and while it has no answer, calls collect for the next.
_PATIENCE = 0.005

# An item's status and body, the request's failure, or None if Weir has not served it.
Outcome = dict[str, Any] | Exception | None


@dataclass
class Envelope:
    """A bulk request. With `extra`, it asks for one more answer, which follows those of its items."""

    path: str
    body: bytes
    extra: Callable[[Outcome], None] | None = None


@dataclass
class _Member:
    call: Call
    item: bytes
    frees_slot: bool
    outcome: Outcome = None
    settled: threading.Event = field(default_factory=threading.Event)

    def settle(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.settled.set()


@dataclass
class _Line:
    changed: threading.Condition = field(default_factory=threading.Condition)
    collecting: list[_Member] = field(default_factory=list)
    size: int = 0
    under_way: int = 0
    sent_at: float = 0

    def finish_request(self) -> None:
        with self.changed:
            self.under_way -= 1
            self.changed.notify_all()


def result_of(answer: dict[str, Any]) -> Any:
    """The body of one item's answer, or its refusal as a WeirError."""
    status, body = answer["status"], answer["body"]
    if status < 400:
        return body
    return WeirError(status, body, body["retry_after_ms"] / 1000 if "retry_after_ms" in body else None)


class Gatherer:
    """Sends the calls that threads make together in one request. Each gets what it would have got alone.

    `wrap` is given the items as a JSON list, and how many of them free one of a worker's slots.
    """

    def __init__(self, connection: Connection, wrap: Callable[[bytes, int], Envelope]) -> None:
        self._connection = connection
        self._wrap = wrap
        # By process, since a forked child has none of its parent's threads.
        self._lines: dict[int, _Line] = {}

    def once(self, call: Call, item: bytes, frees_slot: bool = False) -> Any:
        """As `Connection.once`. `item` is the call as an element of the bulk route's list."""
        if len(item) > _LONGEST_ITEM:
            return self._connection.once(call)
        line = self._lines.get(os.getpid()) or self._lines.setdefault(os.getpid(), _Line())
        member = _Member(call, item, frees_slot)
        if members := self._collect(line, member):
            items = b",".join(each.item for each in members)
            envelope = self._wrap(b"[%b]" % items, sum(each.frees_slot for each in members))
            if len(members) == 1 and not envelope.extra:
                try:
                    return self._connection.once(call)
                finally:
                    line.finish_request()
            try:
                # On a thread of its own, so that this caller may leave before the others.
                threading.Thread(target=self._send, args=[line, members, envelope], daemon=True).start()
            except RuntimeError:
                self._send(line, members, envelope)

        with call.interrupt.calling(member.settled.set):
            member.settled.wait()
        if member.outcome is None:
            call.interrupt.check()
            return self._connection.once(call)
        result = member.outcome if isinstance(member.outcome, Exception) else result_of(member.outcome)
        if isinstance(result, Exception):
            raise result
        return result

    def _collect(self, line: _Line, member: _Member) -> list[_Member]:
        """The first of a request's members waits for the others and gets them all. The others get none."""
        with line.changed:
            if len(line.collecting) == _MOST_ITEMS or line.size + len(member.item) > _LONGEST_REQUEST:
                line.collecting, line.size = [], 0
                line.changed.notify_all()
            members = line.collecting
            members.append(member)
            line.size += len(member.item)
            if len(members) > 1:
                return []
            try:
                left = line.sent_at + _PATIENCE - time.monotonic()
                line.changed.wait_for(lambda: not line.under_way or line.collecting is not members, left)
            except BaseException:  # Such as Ctrl-C.
                for each in members:
                    each.settle(None)
                raise
            finally:
                if line.collecting is members:
                    line.collecting, line.size = [], 0
            line.under_way += 1
            line.sent_at = time.monotonic()
            return members

    def _send(self, line: _Line, members: list[_Member], envelope: Envelope) -> None:
        unanswered: dict[int, Callable[[Outcome], None]] = dict(enumerate(each.settle for each in members))
        if envelope.extra:
            unanswered[len(members)] = envelope.extra
        headers = {"Accept": "application/x-ndjson", "Content-Type": "application/json"}
        timeout = min(each.call.timeout or self._connection.timeout for each in members)
        call = Call("POST", envelope.path, headers=headers, body=envelope.body, timeout=timeout)
        failure: Outcome = None
        try:
            with self._connection.open(call) as reply:
                for text in reply.response:
                    answer = json.loads(text)
                    unanswered.pop(answer["index"])(answer)
                reply.response.read()  # Only this marks the reply as over, so that its connection is kept.
            failure = NetworkError(f"the answer from {self._connection.url} is not whole")
        except (WeirError, NetworkError) as error:
            # A refusal of the whole may be one item's fault, so each asks for its own.
            failure = error if is_transient(error) else None
        finally:
            for settle in unanswered.values():
                settle(failure)
            line.finish_request()

from dataclasses import dataclass

from ._connection import Call, encode, given, job_path

# Cancels and answers arrive in the replies to reports, so heartbeats are more frequent than the lease needs.
_IDLE_BEAT = 2.0
_LONGEST_MARGIN = 10.0


@dataclass
class Lease:
    """A lease as the worker counts it: from when it sent the last request that Weir took."""

    job: str
    token: str
    seconds: float
    renewed_at: float

    @property
    def stop_at(self) -> float:
        """When the work must be told to stop, so that it has time to before Weir can give the job away."""
        return self.renewed_at + self.seconds - min(self.seconds / 5, _LONGEST_MARGIN)

    @property
    def beat(self) -> float:
        return min(self.seconds / 4, _IDLE_BEAT)

    def report(self, lines: list[bytes], batch: int) -> Call:
        """No lines make a heartbeat."""
        headers = {"Content-Type": "application/x-ndjson", "Weir-Lease": self.token}
        if lines:
            headers["Weir-Batch"] = str(batch)
        return Call("POST", f"{job_path(self.job)}/events", headers=headers, body=b"".join(lines))

    def report_item(self, lines: list[bytes], batch: int) -> bytes:
        """The same as an item of a bulk request."""
        head = encode(given(job=self.job, lease=self.token, batch=batch if lines else None))
        return b'%b,"events":[%b]}' % (head[:-1], b"".join(lines)[:-1].replace(b"\n", b","))

    def release(self, started: bool) -> Call:
        body = None if started else {"started": False}
        return Call("POST", f"{job_path(self.job)}/release", body, headers={"Weir-Lease": self.token})

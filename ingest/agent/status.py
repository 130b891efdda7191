"""What the agent's threads share, and the heartbeat that tells the dashboard of it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

from .clocks import ticks
from .spool import Counts


def version() -> str:
    """The agent comes with the server, or alone as the distribution ``dfl-gateway``."""
    found = [*metadata.distributions(name="dflweb"), *metadata.distributions(name="dfl-gateway")]
    return found[0].version if found else "unknown"


@dataclass(frozen=True, slots=True)
class Layout:
    """The site as the server last described it. ``channels`` is empty until it has had frames."""

    site: str
    nodes: tuple[str, ...]
    channels: tuple[int, ...]

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "Layout":
        return cls(fields["site"], tuple(fields["nodes"]), tuple(fields["channels"]))


@dataclass(slots=True)
class Status:
    """Each counter has one writer, so none needs a lock."""

    format: str = ""
    layout: Layout | None = None
    ports: dict[str, str] = field(default_factory=dict)  # Name to state.
    frames: int = 0
    bytes: int = 0
    bad_packets: int = 0
    stopping: threading.Event = field(default_factory=threading.Event)
    failure: Exception | None = None

    @contextmanager
    def vital(self) -> Iterator[None]:
        """Round a thread's work: if it fails, the agent stops and does not linger half alive."""
        try:
            yield
        except Exception as error:
            self.failure = self.failure or error
            self.stopping.set()


class Heartbeats:
    """Reports on the agent, with rates over the time since an earlier report."""

    SHORTEST_SPAN = 2.0

    def __init__(self, status: Status) -> None:
        self._status = status
        self._version = version()
        self._before = (ticks(), 0, 0)
        self._rates = (0.0, 0.0)

    def report(self, counts: Counts, clock_offset: float) -> dict[str, Any]:
        """``clock_offset`` is the seconds by which the server is ahead of this machine."""
        status = self._status
        now, (then, frames, size) = ticks(), self._before
        if (span := now - then) >= self.SHORTEST_SPAN:
            self._rates = ((status.frames - frames) / span, (status.bytes - size) / span)
            self._before = (now, status.frames, status.bytes)
        return {
            "version": self._version,
            "format": status.format,
            "frames_per_second": round(self._rates[0], 2),
            "bytes_per_second": round(self._rates[1]),
            "bad_packets": status.bad_packets,
            "backlog": counts.waiting,
            "dropped": counts.dropped,
            "rejected": counts.rejected,
            "clock_offset": round(clock_offset, 3),
            "ports": [
                {"name": name, "state": state} for name, state in status.ports.copy().items()
            ],
        }

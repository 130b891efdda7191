"""A gateway's batch on its way into the database."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from uuid import UUID, uuid5

import numpy as np

from ingest.formats.batch import Batch
from locator.engine.errors import InputError

MAX_AHEAD = 60.0  # Seconds by which a gateway's clock may lead ours.
EARLIEST = 1e9  # September 2001: an earlier time is from a clock that was never set.


class Sender(NamedTuple):
    """A gateway, and the digest of the token that it showed."""

    gateway_id: int
    site_id: int
    digest: str


class Refusal(Exception):
    """Why a batch was not taken, as an HTTP status and a line for the gateway's log."""

    def __init__(self, status: int, detail: str, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail
        self.headers = {"Retry-After": str(int(retry_after) + 1)} if retry_after else {}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"


def revoked() -> Refusal:
    return Refusal(401, "The gateway token is unknown or revoked.")


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of a batch's frames so far, and the layout version that the site is on."""

    accepted: int = 0
    repeated: int = 0
    overheard: int = 0
    layout: int = 0

    @property
    def handled(self) -> int:
        return self.accepted + self.repeated + self.overheard


@dataclass(eq=False)
class Delivery:
    """A large batch is stored a slice at a time; ``done`` resolves when the last has committed."""

    sender: Sender
    batch: Batch
    receipt: Receipt = field(default_factory=Receipt)
    done: Future[Receipt] = field(default_factory=Future)
    received: float = field(default_factory=time.time)
    stream_key: UUID = field(init=False)

    def __post_init__(self) -> None:
        self.stream_key = uuid5(self.batch.stream, str(self.sender.gateway_id))
        recording = self.batch.recording
        ahead = recording.times.max() - self.received
        if ahead > MAX_AHEAD:
            raise InputError(f"a frame is stamped {ahead:.0f} s ahead of the server's clock")
        if recording.times.min() < EARLIEST:
            raise InputError("frame times must be Unix seconds")
        if ahead > 0:  # Nothing is stored in the future; the pipeline keeps the gateway's pace.
            clock = recording.times if self.batch.clock is None else self.batch.clock
            stamped = replace(recording, times=np.minimum(recording.times, self.received))
            self.batch = replace(self.batch, recording=stamped, clock=clock)

    @property
    def remaining(self) -> int:
        return len(self.batch.recording) - self.receipt.handled

"""What every decoder is: bytes in, assembled frames out, and a count of what went wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from locator.engine.frames import NOT_HEARD

KEPT_PROBLEMS = 5
_COUNTED_STRANGERS = 256

# A frame's time, and its (C, N, N) readings as bytes.
RawFrame = tuple[float, bytes | bytearray]


@dataclass(slots=True)
class Stats:
    """Counts since a stream was opened. A record is a line or a packet."""

    bytes: int = 0
    frames: int = 0
    good: int = 0
    bad: int = 0
    foreign: int = 0  # Sound records about other radios or of other kinds.
    remarks: int = 0  # Blank lines, titles, comments and log text.
    repeated: int = 0
    reordered: int = 0
    problems: list[str] = field(default_factory=list)  # The first few, with their places.
    last_problem: str = ""
    first_foreign: str = ""
    strangers: Counter[str] = field(default_factory=Counter)  # Reports of unknown receivers.
    notes: list[str] = field(default_factory=list)  # What had to be assumed.

    def reject(self, place: str, cause: object) -> None:
        self.bad += 1
        self.last_problem = f"{place}: {cause}"
        if len(self.problems) < KEPT_PROBLEMS:
            self.problems.append(self.last_problem)

    def pass_over(self, place: str, cause: object) -> None:
        self.foreign += 1
        self.first_foreign = self.first_foreign or f"{place}: {cause}"

    def count_stranger(self, place: str, cause: object) -> None:
        self.first_foreign = self.first_foreign or f"{place}: {cause}"
        if len(self.strangers) < _COUNTED_STRANGERS:
            self.strangers[str(cause)] += 1

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < KEPT_PROBLEMS:
            self.notes.append(text)


class Assembler(Protocol):
    """Groups records into frames, which gather in ``frames`` until they are taken."""

    frames: list[RawFrame]

    @property
    def channels(self) -> tuple[int, ...]:
        """Empty until they are known."""

    @property
    def complete(self) -> bool:
        """Whether the frame in progress can gain nothing by waiting."""

    def flush(self) -> None:
        """End the frame in progress."""

    def readings(self, frames: Sequence[RawFrame]) -> NDArray[np.int8]:
        """(T, C, N, N) readings of frames that this assembler made."""


class Decoder:
    """Decodes one format. How the bytes are cut into chunks never changes the frames."""

    assembler: Assembler
    # Seconds from frame to frame, where the records carry no time of their own.
    period: float | None = None

    def __init__(self, nodes: Sequence[str]) -> None:
        self.nodes = tuple(nodes)
        self.stats = Stats()
        self.now: float | None = None  # When the chunk in hand arrived; None for a file.

    def arrival(self, later: int = 0) -> float:
        """``now``, but different for each record: those of one chunk are no scan and no repeats."""
        return (self.now or 0.0) + (self.stats.good + later) % 1000 * 1e-6

    @property
    def buffered(self) -> int:
        """Bytes held back because their record is not yet whole."""
        raise NotImplementedError

    def feed(self, data: bytes, port: int) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """No more bytes will come."""


def stack(frames: Sequence[RawFrame], channels: int, nodes: int) -> NDArray[np.int8]:
    """(T, C, N, N) readings. Formats fill a node's own entry with dummies, which are dropped."""
    data = bytearray().join([readings for _, readings in frames])
    rss = np.frombuffer(data, np.int8).reshape(len(frames), channels, nodes * nodes)
    rss[:, :, :: nodes + 1] = NOT_HEARD
    return rss.reshape(len(frames), channels, nodes, nodes)


def shift_channels(rss: NDArray[np.int8], step: int) -> NDArray[np.int8]:
    """Move the readings from later transmitters ``step`` places along the hop list.

    A node reports when its turn comes, so what it heard from the nodes after it dates from the
    previous channel: -1 files such reports under their true channels, and 1 undoes that.
    """
    if rss.shape[-3] == 1:
        return rss
    earlier = np.tri(rss.shape[-1], dtype=bool)
    return np.where(earlier, rss, np.roll(rss, step, axis=-3))

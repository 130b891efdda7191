"""The frame type that every reader, store and method shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

NOT_HEARD = 127
MAX_NODES = 128
MAX_CHANNELS = 32


@dataclass(frozen=True, slots=True)
class Frame:
    """One round of the mesh.

    ``rss[channel, receiver, transmitter]`` is in dBm, or ``NOT_HEARD``; so is the diagonal.
    """

    time: float
    rss: NDArray[np.int8]


@dataclass(frozen=True, slots=True)
class Recording:
    """Frames in order: ``times`` is (T,) seconds and ``rss`` is (T, C, N, N).

    ``nodes`` and ``channels`` name the axes. A source that does not name its channels counts
    them from 0.
    """

    times: NDArray[np.float64]
    rss: NDArray[np.int8]
    nodes: tuple[str, ...]
    channels: tuple[int, ...] = (0,)

    def __post_init__(self) -> None:
        expected = (len(self.times), len(self.channels), len(self.nodes), len(self.nodes))
        if self.rss.shape != expected:
            raise InputError(f"the readings have the shape {self.rss.shape}, not {expected}")

    @classmethod
    def of(
        cls, frames: Sequence[Frame], nodes: Sequence[str], channels: Sequence[int] = (0,)
    ) -> Self:
        times = np.array([frame.time for frame in frames], np.float64)
        rss = np.array([frame.rss for frame in frames], np.int8)
        if not frames:
            rss = rss.reshape(0, len(channels), len(nodes), len(nodes))
        return cls(times, rss, tuple(nodes), tuple(channels))

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        return map(Frame, self.times.tolist(), self.rss)

    def __getitem__(self, frames: slice | NDArray) -> "Recording":
        return Recording(self.times[frames], self.rss[frames], self.nodes, self.channels)

    def aligned(self, nodes: Sequence[str], channels: Sequence[int]) -> "Recording":
        """The same frames on other axes. What this recording lacks is not heard."""
        nodes, channels = tuple(nodes), tuple(channels)
        if (nodes, channels) == (self.nodes, self.channels):
            return self
        own_channels, their_channels = _match_channels(self.channels, channels)
        own, their = _match(self.nodes, nodes)
        rss = np.full((len(self), len(channels), len(nodes), len(nodes)), NOT_HEARD, np.int8)
        channel, receiver, transmitter = np.ix_(own_channels, own, own)
        shared = self.rss[:, channel, receiver, transmitter]
        channel, receiver, transmitter = np.ix_(their_channels, their, their)
        rss[:, channel, receiver, transmitter] = shared
        return Recording(self.times, rss, nodes, channels)


def concatenate(parts: Sequence[Recording]) -> Recording:
    """Join recordings end to end, on the axes of the last."""
    nodes, channels = parts[-1].nodes, parts[-1].channels
    rss = np.concatenate([part.aligned(nodes, channels).rss for part in parts])
    return Recording(np.concatenate([part.times for part in parts]), rss, nodes, channels)


def to_dbm(rss: NDArray[np.int8]) -> NDArray[np.float32]:
    """Readings as floats, with NaN where nothing was heard."""
    return np.where(rss == NOT_HEARD, np.float32(np.nan), rss.astype(np.float32))


def _match(own: Sequence[object], other: Sequence[object]) -> tuple[NDArray, NDArray]:
    """The places, in each, of the labels that both have."""
    place = {label: index for index, label in enumerate(other)}
    pairs = [(index, place[label]) for index, label in enumerate(own) if label in place]
    own_places, other_places = np.array(pairs, np.intp).reshape(-1, 2).T
    return own_places, other_places


def _match_channels(own: tuple[int, ...], other: tuple[int, ...]) -> tuple[NDArray, NDArray]:
    """Pair channels by name, or by place where one side only counts them from 0."""
    counted = tuple(range(len(own)))
    if set(own) != set(other) and len(own) == len(other) and counted in (own, other):
        return np.arange(len(own)), np.arange(len(own))
    own_places, other_places = _match(own, other)
    if not len(own_places):
        raise InputError(f"the frames are on channels {list(own)}; the site uses {list(other)}")
    return own_places, other_places

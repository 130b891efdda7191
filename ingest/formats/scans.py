"""Frames from single readings, whose sources may be slow and keep no common rhythm."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from locator.engine.errors import InputError
from locator.engine.frames import MAX_CHANNELS, NOT_HEARD

from .decoder import RawFrame, Stats, stack

# Time, link (see ``ScanAssembler.plane``) and the reading's byte.
LinkReading = tuple[float, int, int]

LONGEST_PAUSE = 60.0  # Seconds of silence that end a frame.
LATEST = 10.0  # Seconds by which a reading may lag the newest, as when clocks differ.
SLOW_AFTER = 3  # Readings, none in the frame after another, that mark a link as slow.
OVERDUE = 1.5  # A slow link's reading stands for this many of its intervals.


class ScanAssembler:
    """A frame lasts until some link is read a second time.

    Readings that share a time are one scan and stay in one frame. A link that is read much less
    often than the others keeps its reading until the next is overdue, so that it does not look
    dead; a reading that is merely lost stays lost.
    """

    def __init__(self, nodes: int, channels: Sequence[int] | None, stats: Stats) -> None:
        self.frames: list[RawFrame] = []
        self._nodes, self._stats, self._fixed = nodes, stats, bool(channels)
        self._planes = list(channels or ())  # In the order in which they first came.
        self._links: dict[int, int] = {}
        self._scan_start = 0  # How many of the links came before the latest time.
        self._time = self._earlier_time = 0.0
        self._coarse = False  # Whether a link was read twice at one time: then times mark no scans.
        self._latest: LinkReading | None = None
        self._slow = SlowLinks()
        self.stale = 0  # Frames made only of readings older than an earlier frame's.
        self._newest_at_repeat = 0.0

    @property
    def channels(self) -> tuple[int, ...]:
        return tuple(self._planes if self._fixed else sorted(self._planes))

    @property
    def complete(self) -> bool:
        every_link = len(self._planes) * self._nodes * (self._nodes - 1)
        return bool(self._slow.frames) and len(self._links) >= every_link

    def plane(self, channel: int) -> int:
        """A link is this, plus N times the receiver's place, plus the transmitter's."""
        if channel not in self._planes:
            if self._fixed:
                raise InputError(f"channel {channel} is not one of {self._planes}")
            if len(self._planes) == MAX_CHANNELS:
                raise InputError(f"there are more than {MAX_CHANNELS} channels")
            self._planes.append(channel)
        return self._planes.index(channel) * self._nodes**2

    def add(self, readings: Iterable[LinkReading]) -> None:
        links, latest, newest = self._links, self._latest, self._time
        scan_time = None if latest is None else latest[0]
        for reading in readings:
            time, link, value = reading
            if time != scan_time:
                self._earlier_time = newest
                if latest is None or not -LATEST < time - newest < LONGEST_PAUSE:
                    self._end(newest)
                    newest = time
                elif time > newest:
                    newest = time
                self._scan_start = len(links)
                scan_time = time
            if link in links:
                if reading == latest:
                    self._stats.repeated += 1
                    continue
                self.stale += time < newest == self._newest_at_repeat
                self._newest_at_repeat = newest
                self._end_before(link, newest)
            links[link] = value
            latest = reading
        self._latest, self._time = latest, newest

    def _end_before(self, repeated: int, time: float) -> None:
        """End the frame before the scan in progress, or here if the clock is too coarse."""
        links = self._links
        moved = 0 if self._coarse else len(links) - self._scan_start
        scan = dict(reversed([links.popitem() for _ in range(moved)]))
        self._coarse = self._coarse or repeated in scan
        if self._coarse:
            links.update(scan)
            self._end(time if len(links) > self._scan_start else self._earlier_time)
        else:
            self._end(self._earlier_time)
            links.update(scan)

    def _end(self, time: float) -> None:
        if self._links:
            readings = bytearray([NOT_HEARD]) * (len(self._planes) * self._nodes**2)
            for link, value in self._slow.standing_in(self._links):
                readings[link] = value
            for link, value in self._links.items():
                readings[link] = value
            self.frames.append((time, readings))
            self._links.clear()
        self._scan_start = 0

    def flush(self) -> None:
        self._end(self._time)

    def readings(self, frames: Sequence[RawFrame]) -> NDArray[np.int8]:
        size, blank = len(self._planes) * self._nodes**2, bytes([NOT_HEARD])
        padded = [(time, readings.ljust(size, blank)) for time, readings in frames]
        rss = stack(padded, len(self._planes), self._nodes)
        return rss.take([self._planes.index(channel) for channel in self.channels], axis=1)


class SlowLinks:
    """Finds the links that have never been read in two frames running, and remembers them."""

    def __init__(self) -> None:
        self.frames = 0
        self._steady: set[int] = set()
        self._seen: dict[int, tuple[int, int]] = {}  # Link: its last frame, and how many so far.
        self._held: dict[int, tuple[int, float]] = {}  # Link: its reading, and the last frame.

    def standing_in(self, links: dict[int, int]) -> list[tuple[int, int]]:
        """Note a frame's links; return the slow links' readings that still hold."""
        self.frames += 1
        if not self._steady.issuperset(links):
            for link in links.keys() - self._steady:
                self._note(link, links[link])
        if not self._held:
            return []
        self._held = {link: held for link, held in self._held.items() if held[1] >= self.frames}
        return [(link, value) for link, (value, _) in self._held.items()]

    def _note(self, link: int, value: int) -> None:
        before, count = self._seen.get(link, (-1, 0))
        self._seen[link] = self.frames, count + 1
        if before == self.frames - 1:
            self._steady.add(link)
            self._held.pop(link, None)
        elif count + 1 >= SLOW_AFTER:
            self._held[link] = value, self.frames + OVERDUE * (self.frames - before)

"""Keeps a recording's times from falling."""

import math

from .decoder import RawFrame, Stats

JITTER = 2.0  # Seconds. A larger step either way waits for the next frame to confirm it.


class SteadyClock:
    """Drops a lone frame whose time is garbled, and runs on when the clock is set back."""

    def __init__(self, stats: Stats) -> None:
        self._stats = stats
        self._last: float | None = None
        self.set_back = ""  # Where that first happened.
        self.trend = 0  # Steps forward less steps back.
        self._written: float | None = None
        self._step = 0.0
        self._shift = 0.0
        self._doubted: RawFrame | None = None

    def steady(self, frames: list[RawFrame]) -> list[RawFrame]:
        kept: list[RawFrame] = []
        for time, readings in frames:
            if self._written is not None:
                self.trend += (time > self._written) - (time < self._written)
            self._written = time
            if self._doubted is not None:
                kept += self.settle(time)
            if self._last is None or abs(time + self._shift - self._last) <= JITTER:
                kept.append(self._accept(time, readings))
            else:
                self._doubted = time, readings
        return kept

    def settle(self, following: float = math.inf) -> list[RawFrame]:
        """The doubted frame, if the ``following`` frame's time bears it out."""
        if self._doubted is None or self._last is None:
            return []
        (time, readings), self._doubted = self._doubted, None
        last = self._last - self._shift
        if following >= last and not last <= time <= following + JITTER:
            self._stats.reject(
                f"the frame after {last:.3f} s", f"its time, {time:.3f} s, is garbled"
            )
            return []
        if time < last:
            step = f"the clock goes back from {last:.3f} s to {time:.3f} s"
            self._stats.note(f"{step}; times run on")
            self.set_back = self.set_back or step
            self._shift = self._last + self._step - time
        return [self._accept(time, readings)]

    def _accept(self, time: float, readings: bytes | bytearray) -> RawFrame:
        time += self._shift
        if self._last is not None:
            time = max(time, self._last)
            self._step = min(time - self._last, JITTER)
        self._last = time
        return time, readings

"""Steady time from time stamps that may be coarse, jump, or stop for a while."""

from dataclasses import dataclass
from typing import NamedTuple

LONGEST_GAP = 86400.0


class Tick(NamedTuple):
    """The seconds that a frame stands for, and those before it in which no frames came."""

    seconds: float
    gap: float


@dataclass(slots=True)
class Clock:
    """``period`` follows the mean time between frames, but never falls below ``shortest``."""

    period: float
    shortest: float
    time: float | None = None

    def tick(self, time: float) -> Tick:
        elapsed = self.period if self.time is None else max(time - self.time, 0.0)
        self.time = time
        longest = 4 * self.period + 1.5
        self.period += 0.05 * (min(elapsed, longest) - self.period)
        self.period = max(self.period, self.shortest)
        return Tick(self.period, min(elapsed, LONGEST_GAP) if elapsed > longest else 0.0)

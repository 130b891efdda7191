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
        elapsed = self.period if self.time is None else time - self.time
        self.time = time
        longest = 4 * self.period + 1.5
        self.period += 0.05 * (min(max(elapsed, 0), longest) - self.period)
        self.period = max(self.period, self.shortest)
        # A clock that was set back says nothing of how much time has passed, so any may have.
        return Tick(self.period, min(abs(elapsed), LONGEST_GAP) if abs(elapsed) > longest else 0.0)

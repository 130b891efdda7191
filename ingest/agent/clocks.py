"""Time on a machine whose own clock cannot be trusted.

The agent measures in *ticks*, seconds that only ever run forward, and learns from the server's
answers what to add to them.
"""

import time
import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def ticks() -> float:
    return time.monotonic()


def boot_id() -> str:
    """A name that is shared only by processes whose ticks count from the same moment."""
    return _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else uuid.uuid4().hex


class Pacer:
    """Keeps the recorded pace of frames that arrive in a burst.

    The paced time advances as the base station's own clock does, and is drawn gently towards the
    time of arrival. Frames that come at their own pace therefore need no clock of their own,
    however the station's drifts, wraps at midnight or is reset.
    """

    LONGEST_STEP = 30.0  # A longer step of the station's clock is a reset or a silence.
    LONGEST_LAG = 10.0
    PULL = 0.02  # Seconds a second: far above a crystal's error, far below a walker's change.
    TOLERANCE = 1.5  # Some stations count whole seconds.

    def __init__(self) -> None:
        self._own = self._arrival = self._paced = self._given = -np.inf

    def pace(self, own_times: Sequence[float], arrival: float) -> NDArray[np.float64] | None:
        """Times on ``arrival``'s scale for frames that came together, or None if it will do."""
        waited, self._arrival = arrival - self._arrival, arrival
        paced = np.empty(len(own_times))
        for place, own in enumerate(own_times):
            paced[place] = self._advance(own, arrival, 0.0 if place else waited)
        if np.abs(paced - arrival).max() <= self.TOLERANCE and arrival >= self._given:
            self._given = arrival
            return None
        paced = np.maximum(paced, self._given)
        self._given = paced[-1]
        return paced

    def _advance(self, own: float, arrival: float, waited: float) -> float:
        step, self._own = own - self._own, own
        if -self.TOLERANCE <= step <= self.LONGEST_STEP:
            paced, pull = self._paced + step, self.PULL * waited
            paced += min(max(arrival - paced, -pull), pull)
            self._paced = max(paced, arrival - self.LONGEST_LAG)
        else:
            self._paced = max(self._paced, arrival)
        return self._paced

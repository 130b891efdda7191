"""Seconds that people spent in each square of the floor: small enough to add up over months."""

import numpy as np
from numpy.typing import NDArray

from .detections import Detections

CELL = 0.2  # Metres. Stored blocks depend on it.
LONGEST_STEP = 15.0  # Seconds. A longer wait for a frame is an outage, and counts for nobody.
DWELL = np.dtype([("column", "<i4"), ("row", "<i4"), ("seconds", "<f4")])


def dwell_of(detections: Detections, clock: NDArray[np.float64]) -> NDArray[np.void]:
    """Each frame stands for the time until the next; the last, for the usual such time."""
    steps = np.diff(clock)
    steps[(steps < 0) | (steps > LONGEST_STEP)] = 0
    steps = np.append(steps, steps.mean() if len(steps) else 0)[: len(clock)]
    dwell = np.zeros(len(detections.targets), DWELL)
    dwell["column"] = np.floor(detections.targets["x"] / CELL)
    dwell["row"] = np.floor(detections.targets["y"] / CELL)
    dwell["seconds"] = np.repeat(steps, detections.frames["people"])
    return summed(dwell)


def summed(dwell: NDArray[np.void]) -> NDArray[np.void]:
    """One entry a square."""
    if not len(dwell):
        return dwell
    left, bottom = int(dwell["column"].min()), int(dwell["row"].min())
    width = int(dwell["column"].max()) - left + 1
    keys = (dwell["row"] - bottom).astype(np.int64) * width + (dwell["column"] - left)
    if keys.max() < 4 * len(keys):  # Dense, as a long history is: counting beats sorting.
        squares = np.arange(keys.max() + 1)
    else:
        squares, keys = np.unique(keys, return_inverse=True)
    seconds = np.bincount(keys, dwell["seconds"])
    total = np.zeros(np.count_nonzero(seconds), DWELL)
    rows, columns = np.divmod(squares[seconds > 0], width)
    total["column"], total["row"] = columns + left, rows + bottom
    total["seconds"] = seconds[seconds > 0]
    return total


def centres(dwell: NDArray[np.void]) -> NDArray[np.float64]:
    return (np.column_stack([dwell["column"], dwell["row"]]) + 0.5) * CELL

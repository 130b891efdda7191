"""A link reads nearly alike in its two directions, which tells how columns were meant."""

import numpy as np
from numpy.typing import NDArray

from locator.engine.frames import to_dbm

DECISIVE = 2.0  # Read rightly, real links are three to six times more alike than read wrongly.
_UNLIKE = 4.0  # dB. Real meshes stay under 2.
LEAST_PAIRS = 10  # Fewer may agree by chance.


def asymmetry(rss: NDArray[np.int8]) -> float:
    """The mean gap in dB between the directions of (C, N, N) links; infinite if none has both."""
    dbm = to_dbm(rss)
    gaps = np.abs(dbm - dbm.swapaxes(1, 2))
    return float(np.nanmean(gaps)) if np.isfinite(gaps).any() else np.inf


def is_misread(as_read: float, otherwise: float) -> bool:
    """Whether these asymmetries show that the columns were meant the other way."""
    return max(_UNLIKE, DECISIVE * otherwise) < as_read < np.inf and otherwise < _UNLIKE
